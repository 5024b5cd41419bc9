/* A worker's link to its supervisor, on the worker's event loop. Trusts the supervisor. */
#pragma once

#include <event2/event.h>
#include <event2/event_struct.h>

#include "common/base/cleanup.h"
#include "common/wire/channel.h"

/* How long the supervisor may take over the rest of a message. */
#define LINK_TIMEOUT_MS 10000

DEFINE_AUTO(struct event_base, event_base_free)

/* *sock is the descriptor that came with msg, or -1. It is closed unless it is taken. */
typedef int link_message_fn(void *context, const struct msg *msg, int *sock, struct err *err);

struct link {
	int fd;
	struct event readable;
	struct event writable;
	struct buf unsent;
	link_message_fn *on_message;
	void *context;
	bool has_ended;
	struct err failure; /* why it ended; the code is EPIPE if it simply closed */
};

/* Returns a loop that can have edge-triggered events, or NULL. */
struct event_base *link_new_edge_base(void);

/* The link must not move afterwards. */
void link_init(struct link *link, struct event_base *base, int fd);
void link_free(struct link *link);

/* Passes each message to on_message. If that or the link fails, the link ends, and so does the
 * loop. */
int link_listen(struct link *link, link_message_fn *on_message, void *context, struct err *err);

/* link_listen(), and then runs the loop. Returns only with an error. */
int link_serve(struct link *link, link_message_fn *on_message, void *context, struct err *err);

/* Sends without blocking. What does not fit waits in unsent, which the caller must limit. */
void link_post(struct link *link, const struct msg *msg);
