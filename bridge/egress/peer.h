/* One end of a stream: a socket that never blocks, with a bounded buffer each way. */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

#include "common/base/buf.h"

/* Reading pauses once `in` holds this much, and writers wait once `out` does. */
#define PEER_BUFFER_MAX (64 << 10)

/* A zeroed peer is closed. */
struct peer {
	struct buf in;
	struct buf out;
	bool ended;     /* nothing more will come in */
	bool finishing; /* set it to have the socket half-closed once out is empty */
	bool finished;  /* nothing more can go out; what is put there is dropped */
	bool broken;    /* it is finished because a write failed */

	struct event *readable;
	struct event *writable;
	void (*wake)(void *context);
	void *context;
};

/* Takes the socket. wake is called from the loop after each read, and when a write would work. */
void peer_open(struct peer *peer, struct event_base *base, int sock, void (*wake)(void *context),
	       void *context);
bool peer_is_open(const struct peer *peer);
bool peer_has_room(const struct peer *peer);
/* Whether it has ended, and all that came in has been taken. */
bool peer_is_drained(const struct peer *peer);

/* Writes as much as the socket takes. */
void peer_flush(struct peer *peer);
/* Watches for reading only if `in` has room, and for writing only if `out` has bytes. */
void peer_watch(struct peer *peer);
void peer_close(struct peer *peer);
