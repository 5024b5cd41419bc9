/* Messages over a stream socket, from the event loop. */
#pragma once

#include <event2/event.h>

#include "common/wire/msg.h"

struct peer;

/* Any of these may free the peer. */
struct peer_ops {
	void (*on_message)(void *context, const struct msg *msg);
	/* Optional: the peer hung up, or sent a malformed message. No more messages follow. */
	void (*on_close)(void *context, const struct err *why);
	/* Optional: all that was sent has been written. */
	void (*on_drained)(void *context);
};

/* Takes over fd. */
struct peer *peer_new(struct event_base *loop, int fd, const struct peer_ops *ops, void *context);

/* Queues a message. What is sent to a peer that no longer reads is dropped. */
void peer_send(struct peer *peer, const struct msg *msg);

/* Sends at once, so it fails while earlier messages are still queued. */
int peer_send_fd(struct peer *peer, const struct msg *msg, int passed_fd, struct err *err);

/* The bytes queued and not yet written. */
size_t peer_backlog(const struct peer *peer);

/* Stops or resumes reading. Messages that were read already are still delivered. */
void peer_pause(struct peer *peer, bool paused);

void peer_free(struct peer *peer);
