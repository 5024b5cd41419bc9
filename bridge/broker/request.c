#include "bridge/broker/request.h"

#include <limits.h>

#include "bridge/broker/target.h"

#define refuse(request, status, ...)                                                               \
	((request)->refusal = (status), err_set((request)->err, __VA_ARGS__))

static int refuse_size(struct request *request)
{
	return refuse(request, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE,
		      "the request's head exceeds %d bytes or %d headers", HEADERS_LEN_MAX,
		      HEADERS_COUNT_MAX);
}

static int add_to_head(struct request *request, struct buf *part, const char *data, size_t len)
{
	/* Trailers come the same way as headers, and are dropped. */
	if (request->head_done)
		return 0;
	request->head_len += len;
	if (request->head_len > HEADERS_LEN_MAX)
		return refuse_size(request);
	buf_append(part, data, len);
	return 0;
}

static int end_header(struct request *request)
{
	if (!request->in_value || request->head_done)
		return 0;
	if (request->headers.names.len == HEADERS_COUNT_MAX)
		return refuse_size(request);
	if (!headers_add(&request->headers, buf_str(&request->name), request->name.len,
			 buf_str(&request->value), request->value.len))
		return refuse(request, HTTP_STATUS_BAD_REQUEST, "a header is malformed");
	buf_free(&request->name);
	buf_free(&request->value);
	request->in_value = false;
	return 0;
}

static int on_url(http_parser *parser, const char *data, size_t len)
{
	struct request *request = parser->data;

	request->method = http_method_str(parser->method);
	return add_to_head(request, &request->target, data, len);
}

static int on_header_field(http_parser *parser, const char *data, size_t len)
{
	struct request *request = parser->data;

	return end_header(request) < 0 ? -1 : add_to_head(request, &request->name, data, len);
}

static int on_header_value(http_parser *parser, const char *data, size_t len)
{
	struct request *request = parser->data;

	request->in_value = true;
	return add_to_head(request, &request->value, data, len);
}

static int check_kind(struct request *request)
{
	const http_parser *parser = &request->parser;

	/* One would be a tunnel, and the other asks for the key to be sent back. */
	if (parser->method == HTTP_CONNECT || parser->method == HTTP_TRACE)
		return refuse(request, HTTP_STATUS_METHOD_NOT_ALLOWED, "%s is not passed on",
			      request->method);
	if (headers_list(&request->headers, "upgrade", "websocket"))
		return refuse(request, HTTP_STATUS_NOT_IMPLEMENTED,
			      "WebSocket is not passed on; use plain HTTP requests");
	/* Without chunks, a response that was cut short could not be told from a whole one. */
	if (parser->http_major != 1 || parser->http_minor != 1)
		return refuse(request, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED, "use HTTP/1.1");
	return 0;
}

static int read_framing(struct request *request)
{
	const http_parser *parser = &request->parser;

	if (!headers_all_are(&request->headers, "transfer-encoding", "chunked"))
		return refuse(request, HTTP_STATUS_NOT_IMPLEMENTED,
			      "the only Transfer-Encoding is chunked");
	if (parser->flags & F_CHUNKED)
		request->body_len = REQUEST_CHUNKED;
	else if (parser->content_length <= INT64_MAX)
		request->body_len = (int64_t)parser->content_length;
	else if (parser->content_length != ULLONG_MAX)
		return refuse(request, HTTP_STATUS_BAD_REQUEST, "Content-Length is too large");
	if (parser->method == HTTP_HEAD && request->body_len != REQUEST_NO_BODY &&
	    request->body_len != 0)
		return refuse(request, HTTP_STATUS_BAD_REQUEST, "a HEAD request has no body");
	return 0;
}

static int on_headers_complete(http_parser *parser)
{
	struct request *request = parser->data;

	if (end_header(request) < 0 || check_kind(request) < 0 || read_framing(request) < 0)
		return -1;
	if (target_check(buf_str(&request->target), request->err) < 0) {
		request->refusal = HTTP_STATUS_BAD_REQUEST;
		return -1;
	}
	/* Any other upgrade, such as h2c, is an offer that a server is free to ignore. */
	parser->upgrade = 0;
	request->keep_alive = http_should_keep_alive(parser);
	request->head_done = true;
	return 0;
}

static int on_body(http_parser *parser, const char *data, size_t len)
{
	struct request *request = parser->data;

	buf_append(&request->body, data, len);
	return 0;
}

static int on_message_complete(http_parser *parser)
{
	struct request *request = parser->data;

	request->done = true;
	http_parser_pause(parser, 1);
	return 0;
}

void request_init(struct request *request)
{
	*request = (struct request){ .method = "", .body_len = REQUEST_NO_BODY };
	http_parser_init(&request->parser, HTTP_REQUEST);
}

int request_feed(struct request *request, struct buf *in, struct err *err)
{
	static const http_parser_settings callbacks = {
		.on_url = on_url,
		.on_header_field = on_header_field,
		.on_header_value = on_header_value,
		.on_headers_complete = on_headers_complete,
		.on_body = on_body,
		.on_message_complete = on_message_complete,
	};
	enum http_errno fault;

	if (in->len == 0 || request->done)
		return 0;
	request->parser.data = request;
	request->err = err;
	buf_consume(in, http_parser_execute(&request->parser, &callbacks, in->data, in->len));
	fault = HTTP_PARSER_ERRNO(&request->parser);
	if (request->refusal)
		return -1;
	if (fault == HPE_HEADER_OVERFLOW)
		return refuse_size(request);
	if (fault != HPE_OK && fault != HPE_PAUSED)
		return refuse(request, HTTP_STATUS_BAD_REQUEST, "this is not plain HTTP/1.1: %s",
			      http_errno_description(fault));
	return 0;
}

void request_free(struct request *request)
{
	buf_free(&request->target);
	headers_free(&request->headers);
	buf_free(&request->body);
	buf_free(&request->name);
	buf_free(&request->value);
}
