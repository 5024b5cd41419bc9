#include "bridge/broker/response.h"

#include <ctype.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"

#define LENGTH_DIGITS_MAX 18
#define STATUS_DIGITS 3

static bool parse_number(struct cursor text, int64_t *out)
{
	char digit;

	if (text.left == 0 || text.left > LENGTH_DIGITS_MAX)
		return false;
	for (*out = 0; cursor_copy(&text, &digit, 1); *out = *out * 10 + (digit - '0'))
		if (!isdigit((unsigned char)digit))
			return false;
	return true;
}

static int read_status(struct response *response, struct cursor line, struct err *err)
{
	struct cursor version;
	struct cursor digits;
	int64_t status;

	/* The status is not masked, so a space must end it: its digits could start a key. */
	if (!cursor_until(&line, ' ', &version) || !cursor_bytes(&line, STATUS_DIGITS, &digits) ||
	    !parse_number(digits, &status) || status < HTTP_STATUS_CONTINUE ||
	    (line.left > 0 && *line.at != ' ') || !headers_is_value(line.at, line.left))
		return err_set(err, "its status line is malformed");
	if (status == HTTP_STATUS_SWITCHING_PROTOCOLS)
		return err_set(err, "it switched protocols");
	response->status = (int)status;
	buf_append(&response->reason, line.at, line.left);
	return 0;
}

/* Leaves *length alone if there is no Content-Length, or if Transfer-Encoding overrides it. */
static int read_length(const struct headers *headers, int64_t *length, struct err *err)
{
	const char *text = headers_get(headers, "content-length");

	if (!text || headers_get(headers, "transfer-encoding"))
		return 0;
	if (!parse_number(cursor_over(text, strlen(text)), length) ||
	    !headers_all_are(headers, "content-length", text))
		return err_set(err, "its Content-Length is malformed");
	return 0;
}

static void put_upstream_head(const struct response *response)
{
	const struct headers *headers = &response->headers;
	struct buf *out = response->out;
	size_t start;

	buf_printf(out, "HTTP/1.1 %d", response->status);
	start = out->len;
	buf_printf(out, "%s\r\n", response->reason.len > 0 ? response->reason.data : " ");
	for (size_t i = 0; i < headers->names.len; i++)
		if (!headers_is_hop_by_hop(headers, headers->names.items[i]))
			buf_printf(out, "%s: %s\r\n", headers->names.items[i],
				   headers->values.items[i]);
	mask_in_place(response->mask.key, out->data + start, out->len - start);
}

static int send_head(struct response *response, struct err *err)
{
	const struct headers *headers = &response->headers;
	bool has_body = !response->head_only && response->status != HTTP_STATUS_NO_CONTENT &&
			response->status != HTTP_STATUS_NOT_MODIFIED;
	int64_t length = -1;

	if (read_length(headers, &length, err) < 0)
		return -1;
	if (has_body && (!headers_all_are(headers, "content-encoding", "identity") ||
			 !headers_all_are(headers, "transfer-encoding", "chunked")))
		return err_set(err, "it compressed its response unasked, which could hide the key");
	response->chunked = has_body && length < 0;
	response->body_left = has_body ? length : 0;

	put_upstream_head(response);
	if (response->chunked)
		buf_puts(response->out, "Transfer-Encoding: chunked\r\n");
	else if (length >= 0 && response->status != HTTP_STATUS_NO_CONTENT)
		buf_printf(response->out, "Content-Length: %lld\r\n", (long long)length);
	buf_puts(response->out, response->last ? "Connection: close\r\n\r\n" : "\r\n");
	response->head_sent = true;
	return 0;
}

int response_add_line(struct response *response, const char *line, size_t len, struct err *err)
{
	struct cursor rest;
	struct cursor name;

	if (response->head_sent)
		return 0;
	response->head_len += len;
	if (response->head_len > HTTP_HEAD_MAX || response->headers.names.len > HTTP_HEADERS_MAX)
		return err_set(err, "its response's head exceeds %d bytes or %d headers",
			       HTTP_HEAD_MAX, HTTP_HEADERS_MAX);
	while (len > 0 && (line[len - 1] == '\n' || line[len - 1] == '\r'))
		len--;
	rest = cursor_over(line, len);
	if (response->status == 0)
		return read_status(response, rest, err);
	if (len > 0) {
		/* A malformed or folded line is left out. */
		if (cursor_until(&rest, ':', &name))
			headers_add(&response->headers, name, rest);
		return 0;
	}
	if (response->status >= HTTP_STATUS_OK)
		return send_head(response, err);
	response_free(response);
	response->status = 0;
	return 0;
}

int response_add_body(struct response *response, const char *data, size_t len, struct err *err)
{
	AUTO(buf_free) struct buf piece = { 0 };

	if (!response->head_sent || (!response->chunked && (int64_t)len > response->body_left))
		return err_set(err, "it sent more than it announced");
	mask_feed(&response->mask, data, len, &piece);
	if (!response->chunked)
		response->body_left -= (int64_t)len;
	http_write_body(response->out, piece.data, piece.len, response->chunked);
	return 0;
}

int response_end(struct response *response, struct err *err)
{
	AUTO(buf_free) struct buf piece = { 0 };

	if (!response->head_sent || (!response->chunked && response->body_left > 0))
		return err_set(err, "its response was cut short");
	mask_finish(&response->mask, &piece);
	http_write_body(response->out, piece.data, piece.len, response->chunked);
	if (response->chunked)
		buf_puts(response->out, HTTP_LAST_CHUNK);
	return 0;
}

void response_refuse(struct buf *out, llhttp_status_t status, const char *why, bool head_only)
{
	AUTO_FREE char *body = xasprintf("vmrun: %s\n", why);

	http_write_error(out, status, llhttp_status_name(status), body, head_only);
}

void response_free(struct response *response)
{
	buf_free(&response->mask.held);
	buf_free(&response->reason);
	headers_free(&response->headers);
}
