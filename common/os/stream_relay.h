/* Puts each caller on some listeners through to a far side, and pumps them all in one loop. */
#pragma once

#include "common/base/buf.h"

#define SWITCHBOARD_LISTENERS_MAX 40
/* Further callers wait their turn. This many fit in the usual limit of 1,024 descriptors. */
#define SWITCHBOARD_CALLS_MAX 480

struct switchboard {
	int listeners[SWITCHBOARD_LISTENERS_MAX]; /* they must not block */
	size_t listener_count;

	/* Returns a stream for a caller on listeners[listener], or -1 to hang up. */
	int (*dial)(void *context, size_t listener);

	/*
	 * Called whenever far is readable, and none of it is passed on, until it returns 1; or -1,
	 * to hang up. It may keep what it has read in heard.
	 */
	int (*greet)(void *context, int far, struct buf *heard);

	void *context;
};

/* Serves until stop_fd, which may be -1, is readable. The caller must ignore SIGPIPE. */
int switchboard_run(const struct switchboard *board, int stop_fd, struct err *err);

/* Closes the listeners. */
void switchboard_close(struct switchboard *board);
