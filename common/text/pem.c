#include "common/text/pem.h"

#include "common/base/str.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"
#define BODY_BYTES "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/= \t\r\n"

static void append_without_returns(struct buf *out, const char *text, const char *end)
{
	const char *found;

	while ((found = memchr(text, '\r', end - text))) {
		buf_append(out, text, found - text);
		text = found + 1;
	}
	buf_append(out, text, end - text);
}

void pem_add_certificates(struct strv *certificates, const char *text)
{
	const char *start;

	while ((start = strstr(text, BEGIN))) {
		struct buf block = { 0 };

		text = start + strlen(BEGIN);
		text += strspn(text, BODY_BYTES);
		if (!str_after(text, END))
			continue;
		append_without_returns(&block, start, text);
		buf_puts(&block, END "\n");
		if (!strv_contains(certificates, block.data))
			strv_push_owned(certificates, buf_take(&block));
		buf_free(&block);
	}
}

void pem_join(struct buf *out, const struct strv *certificates, size_t first)
{
	for (size_t i = first; i < certificates->len; i++)
		buf_puts(out, certificates->items[i]);
}
