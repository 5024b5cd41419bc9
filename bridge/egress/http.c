#include "bridge/egress/http.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "common/base/alloc.h"
#include "common/text/http.h"

#define SKIP_BODY 1 /* from on_headers_complete */

/* Hop-by-hop fields, and those that are written afresh. */
static const char *const dropped_fields[] = {
	"Connection", "Content-Length",    "Host",    "Keep-Alive", "TE",
	"Trailer",    "Transfer-Encoding", "Upgrade",
};

static int on_target(struct http_parser *parser, const char *data, size_t len)
{
	struct http_message *message = parser->data;

	buf_append(&message->target, data, len);
	return 0;
}

static void end_field(struct http_message *message)
{
	struct buf *value = &message->value;

	if (!message->in_value)
		return;
	while (value->len > 0 && isblank((uint8_t)value->data[value->len - 1]))
		buf_truncate(value, value->len - 1);
	strv_push_owned(&message->names, buf_take(&message->name));
	strv_push_owned(&message->values, buf_take(value));
	message->in_value = false;
}

static int on_name(struct http_parser *parser, const char *data, size_t len)
{
	struct http_message *message = parser->data;

	if (message->has_head)
		return 0;
	end_field(message);
	buf_append(&message->name, data, len);
	/* http-parser lets a space through, and servers disagree on what such a name means. */
	return memchr(data, ' ', len) ? -1 : 0;
}

static int on_value(struct http_parser *parser, const char *data, size_t len)
{
	struct http_message *message = parser->data;

	if (message->has_head)
		return 0;
	message->in_value = true;
	buf_append(&message->value, data, len);
	return http_is_text(data, len) ? 0 : -1;
}

static enum http_framing framing_of(const struct http_message *message)
{
	const struct http_parser *parser = &message->parser;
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

static int on_head(struct http_parser *parser)
{
	struct http_message *message = parser->data;

	end_field(message);
	message->has_head = true;
	message->has_length = parser->flags & F_CONTENTLENGTH;
	message->length = parser->content_length;
	message->framing = framing_of(message);
	message->keeps_alive = http_should_keep_alive(parser);
	http_parser_pause(parser, 1);
	return message->framing == HTTP_BODY_NONE ? SKIP_BODY : 0;
}

static bool writes_chunks(const struct http_message *message)
{
	return message->framing == HTTP_BODY_CHUNKED && !message->unchunk;
}

static int on_body(struct http_parser *parser, const char *data, size_t len)
{
	struct http_message *message = parser->data;
	bool as_chunk = writes_chunks(message) && len > 0;

	if (as_chunk)
		buf_printf(message->body_out, "%zx\r\n", len);
	buf_append(message->body_out, data, len);
	if (as_chunk)
		buf_puts(message->body_out, "\r\n");
	return 0;
}

static int on_complete(struct http_parser *parser)
{
	struct http_message *message = parser->data;

	if (writes_chunks(message))
		buf_puts(message->body_out, "0\r\n\r\n");
	message->is_complete = true;
	http_parser_pause(parser, 1);
	return 0;
}

static const struct http_parser_settings callbacks = {
	.on_url = on_target,
	.on_status = on_target,
	.on_header_field = on_name,
	.on_header_value = on_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_complete,
};

void http_reset(struct http_message *message, enum http_parser_type type)
{
	http_free(message);
	http_parser_init(&message->parser, type);
	message->parser.data = message;
}

void http_free(struct http_message *message)
{
	buf_free(&message->target);
	strv_free(&message->names);
	strv_free(&message->values);
	buf_free(&message->name);
	buf_free(&message->value);
	*message = (struct http_message){ 0 };
}

/* Returns how many bytes the parser took before it paused or ran out. */
static ssize_t feed(struct http_message *message, struct buf *in, size_t len, struct err *err)
{
	size_t taken;
	enum http_errno code;

	/* To the parser, no bytes mean the end of the connection. */
	if (len == 0)
		return 0;
	taken = http_parser_execute(&message->parser, &callbacks, in->data, len);
	code = HTTP_PARSER_ERRNO(&message->parser);
	if (code == HPE_CB_header_field || code == HPE_CB_header_value)
		code = HPE_INVALID_HEADER_TOKEN;
	if (code != HPE_OK && code != HPE_PAUSED)
		return err_set(err, "malformed HTTP: %s", http_errno_description(code));
	http_parser_pause(&message->parser, 0);
	buf_consume(in, taken);
	return taken;
}

static int check_head(const struct http_message *message, struct err *err)
{
	const char *coding = NULL;
	size_t codings = http_find(message, "Transfer-Encoding", &coding);
	bool is_chunked = message->parser.flags & F_CHUNKED;
	const char *length;

	if (message->parser.http_major != 1)
		return err_set(err, "only HTTP/1.0 and HTTP/1.1 are spoken here");
	if (message->names.len > HTTP_FIELDS_MAX)
		return err_set(err, "the head has more than %d fields", HTTP_FIELDS_MAX);
	if (!http_is_text(message->target.data, message->target.len))
		return err_set(err, "malformed HTTP: a control character in the first line");
	if (codings != is_chunked ||
	    http_find(message, "Content-Length", &length) != message->has_length ||
	    (coding &&
	     (strcasecmp(coding, "chunked") != 0 || message->has_length || http_is_old(message))))
		return err_set(err, "the body's length is ambiguous: give one Content-Length, or "
				    "'Transfer-Encoding: chunked' alone");
	return 0;
}

int http_read_head(struct http_message *message, struct buf *in, struct err *err)
{
	ssize_t taken = feed(message, in, MIN(in->len, HTTP_HEAD_MAX - message->head_len), err);

	if (taken < 0)
		return -1;
	message->head_len += taken;
	if (message->has_head)
		return check_head(message, err) < 0 ? -1 : 1;
	if (message->head_len == HTTP_HEAD_MAX)
		return err_set(err, "the head is longer than %d bytes", HTTP_HEAD_MAX);
	return 0;
}

int http_copy_body(struct http_message *message, struct buf *in, struct buf *out, struct err *err)
{
	message->body_out = out;
	if (!message->is_complete && feed(message, in, in->len, err) < 0)
		return -1;
	return message->is_complete;
}

size_t http_find(const struct http_message *message, const char *name, const char **value)
{
	size_t count = 0;

	for (size_t i = 0; i < message->names.len; i++) {
		if (strcasecmp(message->names.items[i], name) == 0) {
			*value = message->values.items[i];
			count++;
		}
	}
	return count;
}

bool http_is_old(const struct http_message *message)
{
	return message->parser.http_minor == 0;
}

static bool is_end_to_end(const struct http_message *message, const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(dropped_fields); i++)
		if (strcasecmp(name, dropped_fields[i]) == 0)
			return false;
	for (size_t i = 0; i < message->names.len; i++)
		if (strcasecmp(message->names.items[i], "Connection") == 0 &&
		    http_list_has(message->values.items[i], name))
			return false;
	return strncasecmp(name, "Proxy-", strlen("Proxy-")) != 0;
}

void http_write_fields(const struct http_message *message, struct buf *out)
{
	const char *protocol;

	for (size_t i = 0; i < message->names.len; i++)
		if (is_end_to_end(message, message->names.items[i]))
			buf_printf(out, "%s: %s\r\n", message->names.items[i],
				   message->values.items[i]);
	if (message->has_length)
		buf_printf(out, "Content-Length: %" PRIu64 "\r\n", message->length);
	if (writes_chunks(message))
		buf_puts(out, "Transfer-Encoding: chunked\r\n");
	if (message->parser.upgrade && http_find(message, "Upgrade", &protocol) > 0)
		buf_printf(out, "Connection: Upgrade\r\nUpgrade: %s\r\n", protocol);
}
