/* A request that the broker writes itself, and whose answer it reads before the guest sees any. */
#pragma once

#include "bridge/broker/transfer.h"

struct call {
	struct http_message answer; /* its head is there once answer.has_head is set */
	struct buf body;            /* the caller consumes it as it grows */

	struct upstream upstream;
	struct request request;
	struct response response;
	struct buf unparsed;
	struct transfer *transfer;
};

struct call_target {
	const char *origin;
	const char *proxy;  /* empty if there is none */
	const char *header; /* sent with login as its value, unless that is empty */
	const char *login;
};

/* Consumes text, a whole HTTP request. wake is as for transfer_start(). NULL on failure. */
struct call *call_start(struct pool *pool, const struct call_target *to, struct buf *text,
			struct event *wake, struct err *err);

/* Returns 1 once the answer is whole, 0 until then, or -1. Nothing in the answer is masked. */
int call_advance(struct call *call, struct err *err);

/* Takes NULL too. */
void call_free(struct call *call);
