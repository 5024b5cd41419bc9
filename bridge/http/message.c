#include "bridge/http/message.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/alloc.h"

static int on_target(llhttp_t *parser, const char *data, size_t len)
{
	struct http_message *message = parser->data;

	if (parser->type == HTTP_REQUEST)
		message->method = llhttp_method_name(parser->method);
	buf_append(&message->target, data, len);
	return 0;
}

/* Trailers come to this callback and the next two just as headers do. */
static int on_name(llhttp_t *parser, const char *data, size_t len)
{
	struct http_message *message = parser->data;

	if (!message->has_head)
		buf_append(&message->name, data, len);
	return 0;
}

static int on_value(llhttp_t *parser, const char *data, size_t len)
{
	struct http_message *message = parser->data;

	if (!message->has_head)
		buf_append(&message->value, data, len);
	return 0;
}

static int on_header_end(llhttp_t *parser)
{
	struct http_message *message = parser->data;
	struct buf *name = &message->name;
	struct buf *value = &message->value;

	if (!message->has_head &&
	    !headers_add(&message->headers, cursor_over(name->data, name->len),
			 cursor_over(value->data, value->len)))
		return -1;
	buf_free(name);
	buf_free(value);
	return 0;
}

static enum http_framing framing_of(const struct http_message *message)
{
	const llhttp_t *parser = &message->parser;
	unsigned status = parser->status_code;

	if (parser->type == HTTP_RESPONSE &&
	    (message->expects_no_body || status < HTTP_STATUS_OK ||
	     status == HTTP_STATUS_NO_CONTENT || status == HTTP_STATUS_NOT_MODIFIED))
		return HTTP_BODY_NONE;
	if (parser->flags & F_CHUNKED)
		return HTTP_BODY_CHUNKED;
	if (message->has_length)
		return message->length > 0 ? HTTP_BODY_SIZED : HTTP_BODY_NONE;
	return parser->type == HTTP_RESPONSE ? HTTP_BODY_UNTIL_CLOSE : HTTP_BODY_NONE;
}

static int on_head_end(llhttp_t *parser)
{
	struct http_message *message = parser->data;

	message->has_head = true;
	message->has_length = parser->flags & F_CONTENT_LENGTH;
	message->length = parser->content_length;
	message->framing = framing_of(message);
	message->is_complete = message->framing == HTTP_BODY_NONE;
	message->keeps_alive = llhttp_should_keep_alive(parser);
	return HPE_PAUSED;
}

static bool writes_chunks(const struct http_message *message)
{
	return message->framing == HTTP_BODY_CHUNKED && !message->unchunk;
}

static int on_body(llhttp_t *parser, const char *data, size_t len)
{
	struct http_message *message = parser->data;

	http_write_body(message->body_out, data, len, writes_chunks(message));
	return 0;
}

static int on_body_end(llhttp_t *parser)
{
	struct http_message *message = parser->data;

	if (writes_chunks(message))
		buf_puts(message->body_out, HTTP_LAST_CHUNK);
	message->is_complete = true;
	return HPE_PAUSED;
}

void http_reset(struct http_message *message, llhttp_type_t type)
{
	static const llhttp_settings_t callbacks = {
		.on_url = on_target,
		.on_status = on_target,
		.on_header_field = on_name,
		.on_header_value = on_value,
		.on_header_value_complete = on_header_end,
		.on_headers_complete = on_head_end,
		.on_body = on_body,
		.on_message_complete = on_body_end,
	};

	http_free(message);
	llhttp_init(&message->parser, type, &callbacks);
	message->parser.data = message;
	/* Small servers end lines with a bare LF, and clients accept it. Requests are read
	 * strictly. */
#if LLHTTP_VERSION_MAJOR >= 9
	llhttp_set_lenient_optional_cr_before_lf(&message->parser, type == HTTP_RESPONSE);
	llhttp_set_lenient_spaces_after_chunk_size(&message->parser, type == HTTP_RESPONSE);
#else
	llhttp_set_lenient_headers(&message->parser, type == HTTP_RESPONSE);
#endif
}

void http_free(struct http_message *message)
{
	buf_free(&message->target);
	headers_free(&message->headers);
	buf_free(&message->name);
	buf_free(&message->value);
	*message = (struct http_message){ .method = "" };
}

/* Parses up to len bytes, stopping at the end of the head or the body. Returns the count. */
static ssize_t parse(struct http_message *message, struct buf *in, size_t len, struct err *err)
{
	llhttp_t *parser = &message->parser;
	llhttp_errno_t code = len > 0 ? llhttp_execute(parser, in->data, len) : HPE_OK;

	if (code == HPE_PAUSED) {
		len = llhttp_get_error_pos(parser) - in->data;
		llhttp_resume(parser);
	} else if (code != HPE_OK) {
		return http_refuse(message, HTTP_STATUS_BAD_REQUEST, err, "malformed HTTP: %s",
				   code == HPE_CB_HEADER_VALUE_COMPLETE
					   ? "Invalid character in a header"
					   : llhttp_get_error_reason(parser));
	}
	buf_consume(in, len);
	return len;
}

/* The headers must give the body's length in one way only, which must be the way llhttp took. */
static int check_framing(struct http_message *message, struct err *err)
{
	const struct headers *headers = &message->headers;
	bool is_chunked = message->parser.flags & F_CHUNKED;
	bool is_known_coding = headers_all_are(headers, "Transfer-Encoding", "chunked");

	if (is_known_coding && headers_count(headers, "Transfer-Encoding") == is_chunked &&
	    headers_count(headers, "Content-Length") == message->has_length &&
	    !(is_chunked && (message->has_length || http_is_1_0(message))))
		return 0;
	return http_refuse(message,
			   is_known_coding ? HTTP_STATUS_BAD_REQUEST : HTTP_STATUS_NOT_IMPLEMENTED,
			   err,
			   "the body's length is ambiguous: give one Content-Length, or "
			   "'Transfer-Encoding: chunked' alone");
}

static int check_head(struct http_message *message, struct err *err)
{
	/* llhttp speaks RTSP too, which has these methods. */
	bool is_rtsp =
		message->parser.method >= HTTP_DESCRIBE && message->parser.method <= HTTP_FLUSH;

	if (message->parser.http_major != 1 || is_rtsp)
		return http_refuse(message, HTTP_STATUS_HTTP_VERSION_NOT_SUPPORTED, err,
				   "only HTTP/1 is spoken here");
	if (message->headers.names.len > HTTP_HEADERS_MAX)
		return http_refuse(message, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE, err,
				   "the head has more than %d fields", HTTP_HEADERS_MAX);
	if (!headers_is_value(message->target.data, message->target.len))
		return http_refuse(message, HTTP_STATUS_BAD_REQUEST, err,
				   "malformed HTTP: a control character in the first line");
	return check_framing(message, err);
}

int http_read_head(struct http_message *message, struct buf *in, struct err *err)
{
	ssize_t taken = parse(message, in, MIN(in->len, HTTP_HEAD_MAX - message->head_len), err);

	if (taken < 0)
		return -1;
	message->head_len += taken;
	if (message->has_head)
		return check_head(message, err) < 0 ? -1 : 1;
	if (message->head_len == HTTP_HEAD_MAX)
		return http_refuse(message, HTTP_STATUS_REQUEST_HEADER_FIELDS_TOO_LARGE, err,
				   "the head is longer than %d bytes", HTTP_HEAD_MAX);
	return 0;
}

int http_copy_body(struct http_message *message, struct buf *in, struct buf *out, struct err *err)
{
	message->body_out = out;
	if (!message->is_complete && parse(message, in, in->len, err) < 0)
		return -1;
	return message->is_complete;
}

bool http_is_1_0(const struct http_message *message)
{
	return message->parser.http_minor == 0;
}

void http_write_headers(const struct http_message *message, struct buf *out)
{
	const struct headers *headers = &message->headers;
	const char *protocol = headers_get(headers, "Upgrade");

	for (size_t i = 0; i < headers->names.len; i++) {
		const char *name = headers->names.items[i];

		if (strcasecmp(name, "Host") != 0 && !headers_is_hop_by_hop(headers, name))
			buf_printf(out, "%s: %s\r\n", name, headers->values.items[i]);
	}
	if (message->has_length)
		buf_printf(out, "Content-Length: %" PRIu64 "\r\n", message->length);
	if (writes_chunks(message))
		buf_puts(out, "Transfer-Encoding: chunked\r\n");
	if (message->parser.upgrade && protocol)
		buf_printf(out, "Connection: Upgrade\r\nUpgrade: %s\r\n", protocol);
}

void http_write_body(struct buf *out, const char *data, size_t len, bool as_chunk)
{
	/* An empty chunk would end the body. */
	if (len == 0)
		return;
	if (as_chunk)
		buf_printf(out, "%zx\r\n", len);
	buf_append(out, data, len);
	if (as_chunk)
		buf_puts(out, "\r\n");
}

void http_write_error(struct buf *out, int status, const char *reason, const char *body,
		      bool head_only)
{
	buf_printf(out,
		   "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
		   "Connection: close\r\n\r\n%s",
		   status, reason, strlen(body), head_only ? "" : body);
}
