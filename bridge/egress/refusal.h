/* Why a request goes no further, and how the guest is told. */
#pragma once

#include "common/base/buf.h"
#include "common/net/endpoint.h"

struct refusal {
	int status;                /* of HTTP */
	struct err why;            /* one line, with no guest text that has not been validated */
	struct endpoint_text rule; /* the rule that would let it through, or empty */
};

/* Sets the status and the reason, and yields -1. */
#define refusal_set(refusal, code, ...)                                                            \
	((refusal)->status = (code), err_set(&(refusal)->why, __VA_ARGS__))

/* Sets refusal->rule to the shortest rule that allows a destination, and returns -1. */
int refusal_suggest(struct refusal *refusal, const struct endpoint *allow);

/* Appends a whole response, after which the connection is to be closed. */
void refusal_render(const struct refusal *refusal, const char *task, struct buf *out);
