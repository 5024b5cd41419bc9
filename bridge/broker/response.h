/*
 * Turns an upstream's response into the bytes that the guest gets: framed afresh, and with the key
 * masked. Trusts the upstream with the key, but not to keep it to itself. Does no I/O.
 */
#pragma once

#include "bridge/broker/mask.h"
#include "bridge/http/message.h"

struct response {
	/* The caller sets these. */
	struct buf *out;
	struct mask mask;
	bool head_only; /* the request was HEAD */
	bool last;      /* the connection closes after it */

	int status;
	bool head_sent;

	struct buf reason;
	struct headers headers;
	size_t head_len;
	bool chunked;
	int64_t body_left; /* unless chunked */
};

/* Takes one line of the head, with its line end. Interim responses and trailers are dropped. */
int response_add_line(struct response *response, const char *line, size_t len, struct err *err);

int response_add_body(struct response *response, const char *data, size_t len, struct err *err);

/* Ends a response that arrived whole. Without this, the guest can tell that it was cut short. */
int response_end(struct response *response, struct err *err);

/* Appends a whole response of the broker's own, which says why and that the connection closes. */
void response_refuse(struct buf *out, llhttp_status_t status, const char *why, bool head_only);

void response_free(struct response *response);
