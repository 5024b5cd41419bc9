#include "common/wire/pktline.h"

#include <stdlib.h>

#include "common/base/alloc.h"

int pktline_parse(struct cursor *in, struct pktline *out, struct err *err)
{
	char header[PKTLINE_HEADER_LEN + 1] = "";
	struct cursor cur = *in;
	struct cursor text = { 0 };
	size_t len;

	if (!cursor_copy(&cur, header, PKTLINE_HEADER_LEN))
		return 0;
	if (strspn(header, "0123456789abcdefABCDEF") != PKTLINE_HEADER_LEN)
		return err_set(err, "a packet does not start with its length");
	len = strtoul(header, NULL, 16);
	if (len != 0 && (len < PKTLINE_HEADER_LEN || len > PKTLINE_MAX))
		return err_set(err, "a packet has the impossible length %zu", len);
	if (len != 0 && !cursor_bytes(&cur, len - PKTLINE_HEADER_LEN, &text))
		return 0;
	if (text.left > 0 && text.at[text.left - 1] == '\n')
		text.left--;
	*in = cur;
	*out = (struct pktline){ .is_flush = len == 0, .text = text };
	return 1;
}

void pktline_append(struct buf *out, const char *text)
{
	int len = (int)strnlen(text, PKTLINE_MAX - PKTLINE_HEADER_LEN - 1);

	buf_printf(out, "%04x%.*s\n", PKTLINE_HEADER_LEN + len + 1, len, text);
}
