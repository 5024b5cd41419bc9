/*
 * Accepts connections on several listeners, opens a stream to the far side for each, and copies
 * bytes between the two. One poll() loop serves them all.
 */
#pragma once

#include "common/base/buf.h"

#define STREAM_RELAY_LISTENERS_MAX 40
/* Further clients wait in the backlog. This many fit in the usual limit of 1,024 descriptors. */
#define STREAM_RELAY_CONNECTIONS_MAX 480

struct stream_relay {
	int listeners[STREAM_RELAY_LISTENERS_MAX]; /* they must not block */
	size_t listener_count;

	/* Returns the far stream for a client of listeners[listener], or -1 to close it. */
	int (*dial)(void *context, size_t listener);

	/*
	 * Reads the far side's reply to dial(). It is called whenever far is readable, and nothing
	 * is relayed from far, until it returns 1. -1 closes the connection. heard keeps its bytes
	 * between calls. NULL if the far side sends no reply.
	 */
	int (*greet)(void *context, int far, struct buf *heard);

	void *context;
};

/* Serves until stop_fd, which may be -1, is readable. The caller must ignore SIGPIPE. */
int stream_relay_run(const struct stream_relay *relay, int stop_fd, struct err *err);

/* Closes the listeners. */
void stream_relay_close(struct stream_relay *relay);
