/*
 * Reads one HTTP/1 request or response with llhttp, for both the proxy and the key broker.
 *
 * No byte of a head or of a chunk's framing is ever copied to the next hop: both are written afresh
 * from what was parsed. So the next hop cannot see a message end elsewhere than we did, which is
 * what request smuggling needs. Trusts no sender, and quotes none in an error. No I/O.
 */
#pragma once

#include <llhttp.h>

#include "bridge/http/headers.h"
#include "common/base/buf.h"

/* How the end of a body is marked. */
enum http_framing {
	HTTP_BODY_NONE,
	HTTP_BODY_SIZED,
	HTTP_BODY_CHUNKED,
	HTTP_BODY_UNTIL_CLOSE,
};

struct http_message {
	/* The caller may set these after http_reset(). */
	bool expects_no_body; /* this is the answer to a HEAD or a CONNECT */
	bool unchunk;         /* give out a chunked body as plain bytes */

	llhttp_t parser; /* has the method or the status, and whether it asks for an upgrade */
	bool has_head;
	bool is_complete;
	size_t head_len;
	const char *method; /* empty until a request's is known */
	struct buf target;  /* or a response's reason phrase */
	struct headers headers;
	enum http_framing framing;
	bool has_length;
	uint64_t length;
	bool keeps_alive;
	llhttp_status_t error_status; /* once reading has failed: the status that says why */

	/* Used only while reading. */
	struct buf name;
	struct buf value;
	struct buf *body_out;
};

/* Sets error_status and err, and yields -1. */
#define http_refuse(message, status, err, ...)                                                     \
	((message)->error_status = (status), err_set(err, __VA_ARGS__))

/* Readies a message, zeroed or used, for reading. It must not move afterwards. */
void http_reset(struct http_message *message, llhttp_type_t type);
void http_free(struct http_message *message);

/*
 * Each consumes from in, and returns 1 once its part is whole, 0 if more bytes are needed, or -1.
 * A message with no body is complete with its head. Trailers are dropped.
 */
int http_read_head(struct http_message *message, struct buf *in, struct err *err);
int http_copy_body(struct http_message *message, struct buf *in, struct buf *out, struct err *err);

bool http_is_1_0(const struct http_message *message);

/* Appends the end-to-end headers except Host, then the headers for framing and for an upgrade. */
void http_write_headers(const struct http_message *message, struct buf *out);

/* Appends a piece of a body, as it is or as one chunk. */
void http_write_body(struct buf *out, const char *data, size_t len, bool as_chunk);
#define HTTP_LAST_CHUNK "0\r\n\r\n"

/* Appends a whole response in plain text, which says that the connection will close. */
void http_write_error(struct buf *out, int status, const char *reason, const char *body,
		      bool head_only);
