#include "common/text/escape.h"

#include <string.h>

#include "common/base/alloc.h"

/* Unicode's controls, line separators and default-ignorable code points. */
static const struct {
	uint32_t first, last;
} deceptive[] = {
	{ 0x0000, 0x001f },   { 0x007f, 0x009f },   { 0x00ad, 0x00ad },   { 0x034f, 0x034f },
	{ 0x061c, 0x061c },   { 0x115f, 0x1160 },   { 0x17b4, 0x17b5 },   { 0x180b, 0x180f },
	{ 0x200b, 0x200f },   { 0x2028, 0x202e },   { 0x2060, 0x206f },   { 0x3164, 0x3164 },
	{ 0xfe00, 0xfe0f },   { 0xfeff, 0xfeff },   { 0xffa0, 0xffa0 },   { 0xfff0, 0xfffb },
	{ 0x1bca0, 0x1bca3 }, { 0x1d173, 0x1d17a }, { 0xe0000, 0xe0fff },
};

bool escape_is_deceptive(uint32_t code_point)
{
	for (size_t i = 0; i < ARRAY_LEN(deceptive) && code_point >= deceptive[i].first; i++)
		if (code_point <= deceptive[i].last)
			return true;
	return false;
}

size_t utf8_decode(const char *text, size_t len, uint32_t *code_point)
{
	static const uint32_t shortest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	uint32_t value;
	size_t n;

	if (len == 0)
		return 0;
	if (bytes[0] < 0x80) {
		*code_point = bytes[0];
		return 1;
	}
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	n = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	if (n > len)
		return 0;
	value = bytes[0] & (0x7fU >> n);
	for (size_t i = 1; i < n; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		value = value << 6 | (bytes[i] & 0x3f);
	}
	if (value < shortest[n] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
		return 0;
	*code_point = value;
	return n;
}

void escape_append(struct buf *out, const char *text, size_t len, enum escape_mode mode)
{
	size_t plain = 0; /* where the run of bytes that need no escape began */

	for (size_t at = 0; at < len;) {
		uint32_t c = 0;
		size_t n = utf8_decode(text + at, len - at, &c);
		bool layout = mode == ESCAPE_BLOCK && (c == '\n' || c == '\t');

		if (n > 0 && (layout || !escape_is_deceptive(c))) {
			at += n;
			continue;
		}
		buf_append(out, text + plain, at - plain);
		if (n > 1)
			buf_printf(out, "<U+%04X>", c);
		else
			buf_printf(out, "\\x%02x", (unsigned char)text[at]);
		at += MAX(n, 1);
		plain = at;
	}
	if (plain < len)
		buf_append(out, text + plain, len - plain);
}

char *escape_dup(const char *text, enum escape_mode mode)
{
	struct buf out = { 0 };

	escape_append(&out, text, strlen(text), mode);
	return buf_take(&out);
}
