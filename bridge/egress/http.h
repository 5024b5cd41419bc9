/*
 * Reads one HTTP/1 message and writes it out afresh, so that the next hop cannot frame it
 * differently from us. Trusts no sender, and quotes none in an error. No I/O.
 */
#pragma once

#include <http_parser.h>

#include "common/base/buf.h"
#include "common/base/strv.h"

#define HTTP_HEAD_MAX (64 << 10)
#define HTTP_FIELDS_MAX 256

enum http_framing {
	HTTP_BODY_NONE,
	HTTP_BODY_SIZED,
	HTTP_BODY_CHUNKED,
	HTTP_BODY_UNTIL_CLOSE,
};

struct http_message {
	struct http_parser parser; /* has the method or the status, and the version */
	bool expects_no_body;      /* set it for the answer to a HEAD or a CONNECT */
	bool unchunk;              /* set it for a recipient that knows no chunks */

	bool has_head;
	bool is_complete;
	size_t head_len;
	struct buf target; /* or a response's reason phrase */
	struct strv names;
	struct strv values;
	enum http_framing framing;
	bool has_length;
	uint64_t length;
	bool keeps_alive;

	/* While it is being read. */
	struct buf name;
	struct buf value;
	bool in_value;
	struct buf *body_out;
};

/* Readies a message, zeroed or used, for the next one. */
void http_reset(struct http_message *message, enum http_parser_type type);
void http_free(struct http_message *message);

/*
 * Each consumes from in, and returns 1 once its part is whole, 0 if more bytes are needed, or -1.
 * Even a message with no body ends only with http_copy_body(). Trailers are dropped.
 */
int http_read_head(struct http_message *message, struct buf *in, struct err *err);
int http_copy_body(struct http_message *message, struct buf *in, struct buf *out, struct err *err);

/* Returns how often a field occurs, and sets *value to its last value if it does. */
size_t http_find(const struct http_message *message, const char *name, const char **value);

/* Whether the sender speaks HTTP/1.0. */
bool http_is_old(const struct http_message *message);

/* Appends the end-to-end fields except Host, then those for the framing and for an upgrade. */
void http_write_fields(const struct http_message *message, struct buf *out);
