/* Reads one HTTP/1.1 request from a guest's bytes, and refuses what may not go on. Does no I/O. */
#pragma once

#include <http_parser.h>

#include "bridge/broker/headers.h"
#include "common/base/buf.h"

#define REQUEST_NO_BODY (-2)
#define REQUEST_CHUNKED (-1)

struct request {
	/* These hold once head_done is set. */
	const char *method;
	struct buf target;
	struct headers headers;
	int64_t body_len; /* or one of the two above */
	bool keep_alive;

	struct buf body; /* decoded; the caller consumes it as it grows */
	bool head_done;
	bool done;
	enum http_status refusal;

	http_parser parser;
	struct buf name;
	struct buf value;
	bool in_value;
	size_t head_len;
	struct err *err;
};

void request_init(struct request *request);

/*
 * Consumes in, as far as the request's end. On failure, refusal is the status to answer with, and
 * nothing more may be fed.
 */
int request_feed(struct request *request, struct buf *in, struct err *err);

void request_free(struct request *request);
