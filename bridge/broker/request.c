#include "bridge/broker/request.h"

#include "bridge/broker/target.h"
#include "common/base/str.h"

/* Never passed on. */
static const char *const reserved_headers[] = {
	/* The broker's own to set or to answer. */
	"host",
	"accept-encoding",
	"expect",
	/* Some servers let these stand in for the host, path or method that was checked. */
	"forwarded",
	"x-forwarded-",
	"x-original-url",
	"x-rewrite-url",
	"x-http-method",
	"x-http-method-override",
	"x-method-override",
	NULL,
};

/* Not passed on with a body that has been checked. */
static const char *const body_changing_headers[] = {
	/* These could have the upstream read other bytes than were checked, or in another way. */
	"content-",
	/* With a key of the guest's own, the request could land in someone else's account. */
	"authorization",
	"api-key",
	"x-api-key",
	"x-goog-api-key",
	"cookie",
	NULL,
};

static int check_head(struct http_message *http, struct err *err)
{
	/* CONNECT would open a tunnel, and TRACE asks for the key to be sent back. */
	if (http->parser.method == HTTP_CONNECT || http->parser.method == HTTP_TRACE)
		return http_refuse(http, HTTP_STATUS_METHOD_NOT_ALLOWED, err, "%s is not passed on",
				   http->method);
	/* Any other upgrade, such as h2c, is an offer that a server is free to ignore. */
	if (headers_has_item(&http->headers, "upgrade", "websocket"))
		return http_refuse(http, HTTP_STATUS_NOT_IMPLEMENTED, err,
				   "WebSocket is not passed on; use plain HTTP requests");
	/* Without chunks, a response that was cut short could not be told from a whole one. */
	if (http_is_1_0(http))
		return http_refuse(http, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED, err,
				   "use HTTP/1.1");
	if (http->length > INT64_MAX)
		return http_refuse(http, HTTP_STATUS_BAD_REQUEST, err,
				   "Content-Length is too large");
	if (http->parser.method == HTTP_HEAD && http->framing != HTTP_BODY_NONE)
		return http_refuse(http, HTTP_STATUS_BAD_REQUEST, err,
				   "a HEAD request has no body");
	if (target_check(buf_str(&http->target), err) < 0) {
		http->error_status = HTTP_STATUS_BAD_REQUEST;
		return -1;
	}
	return 0;
}

/* The Host header names the server too. */
static void keep_only_path(struct buf *target)
{
	const char *server = str_after(buf_str(target), "http://");

	if (server)
		buf_consume(target, server + strcspn(server, "/") - target->data);
}

void request_init(struct request *request)
{
	*request = (struct request){ .body_len = REQUEST_NO_BODY };
	http_reset(&request->http, HTTP_REQUEST);
	request->http.unchunk = true;
}

int request_feed(struct request *request, struct buf *in, struct err *err)
{
	struct http_message *http = &request->http;

	if (!http->has_head) {
		int result = http_read_head(http, in, err);

		if (result <= 0)
			return result;
		if (request->takes_url)
			keep_only_path(&http->target);
		if (check_head(http, err) < 0)
			return -1;
		if (http->framing == HTTP_BODY_CHUNKED)
			request->body_len = REQUEST_CHUNKED;
		else if (http->has_length)
			request->body_len = (int64_t)http->length;
	}
	return http_copy_body(http, in, &request->body, err) < 0 ? -1 : 0;
}

bool request_passes_header(const struct request *request, const char *name, const char *key_header)
{
	return !headers_name_matches(name, ARGV(key_header)) &&
	       !headers_name_matches(name, reserved_headers) &&
	       !headers_is_hop_by_hop(&request->http.headers, name);
}

void request_pin_to_json(struct request *request)
{
	struct headers *headers = &request->http.headers;
	struct headers kept = { 0 };

	for (size_t i = 0; i < headers->names.len; i++) {
		const char *name = headers->names.items[i];

		if (headers_name_matches(name, body_changing_headers) ||
		    headers_is_hop_by_hop(headers, name))
			continue;
		strv_push(&kept.names, name);
		strv_push(&kept.values, headers->values.items[i]);
	}
	strv_push(&kept.names, "Content-Type");
	strv_push(&kept.values, "application/json");
	headers_free(headers);
	*headers = kept;
}

void request_free(struct request *request)
{
	http_free(&request->http);
	buf_free(&request->body);
}
