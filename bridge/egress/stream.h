/* A stream is one connection from the guest to its proxy, with the connection that it leads to. */
#pragma once

#include <sys/queue.h>

#include "bridge/egress/policy.h"
#include "bridge/egress/reports.h"

#define STREAMS_MAX 1024

/* A stream takes two descriptors. The spare ones are for the loop and the resolver's threads. */
#define EGRESS_FDS_PER_STREAM 2
#define EGRESS_SPARE_FDS 64

/* A tunnel or a body may stand still for ever. These waits may not. */
#define STREAM_REQUEST_TIMEOUT_S 60   /* for a request's head, or the rest of a ClientHello */
#define STREAM_CONNECT_TIMEOUT_S 30   /* to resolve, connect, and pass the host's proxy */
#define STREAM_RESPONSE_TIMEOUT_S 600 /* from the end of a request to its response's head */
#define STREAM_PLAIN_TIMEOUT_S 5      /* for plain HTTP, if the host's proxy gives no tunnel */
#define STREAM_LINGER_TIMEOUT_S 5     /* for the guest to hang up after our last byte */

struct streams {
	struct event_base *base;
	struct policy policy;
	struct reports reports;
	LIST_HEAD(, stream) all;
	size_t count;
	size_t max;
};

/* Takes over sock. Beyond streams->max, it is answered with a 503 and closed. */
void streams_add(struct streams *streams, int sock);
/* Ends each stream that the policy now refuses. */
void streams_recheck(struct streams *streams);
void streams_end_all(struct streams *streams);
