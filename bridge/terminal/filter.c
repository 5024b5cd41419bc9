#include "bridge/terminal/filter.h"

#include "common/text/escape.h"

#define REPLACEMENT "\xef\xbf\xbd"
#define FIRST_AFTER_C1 0xa0
#define PLAIN_BLOCK 32

/* Printable ASCII, and BEL, BS, HT, LF, VT, FF, CR, SO and SI. */
static bool is_plain(unsigned char byte)
{
	return ((byte >= ' ') & (byte <= '~')) | ((byte >= '\a') & (byte <= '\x0f'));
}

static bool is_plain_block(const char *block)
{
	unsigned char plain = 1;

	/* No branch, so that the compiler can test the bytes together. */
	for (size_t i = 0; i < PLAIN_BLOCK; i++)
		plain &= is_plain(block[i]);
	return plain;
}

/* The length of the character beyond ASCII that text starts with, if it can be shown, or 0. */
static size_t multibyte_len(const struct filter *filter, const char *text, size_t len)
{
	uint32_t code_point = 0;
	size_t n = utf8_decode(text, len, &code_point);

	return code_point >= FIRST_AFTER_C1 && !filter->allowlist.ascii_only ? n : 0;
}

/* How many bytes at the start of text pass as they are. */
static size_t passing_len(const struct filter *filter, struct cursor text)
{
	size_t at = 0, n = 1;

	while (text.left - at >= PLAIN_BLOCK && is_plain_block(text.at + at))
		at += PLAIN_BLOCK;
	for (; at < text.left && n > 0; at += n)
		n = is_plain(text.at[at]) ? 1 : multibyte_len(filter, text.at + at, text.left - at);
	return at;
}

/* Shows the character that was held back, or a stand-in if it is broken or a control. */
static void end_character(struct filter *filter, struct buf *out)
{
	if (filter->character_len == 0)
		return;
	if (multibyte_len(filter, filter->character, filter->character_len))
		buf_append(out, filter->character, filter->character_len);
	else
		buf_puts(out, filter->allowlist.ascii_only ? "?" : REPLACEMENT);
	filter->character_len = 0;
}

static size_t sequence_len(unsigned char first)
{
	return first < 0xc0 ? 1 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : FILTER_CHARACTER_MAX;
}

static void feed_byte(struct filter *filter, char byte, struct buf *out)
{
	if ((byte & 0xc0) != 0x80)
		end_character(filter, out);
	if (is_plain(byte)) {
		buf_append(out, &byte, 1);
	} else if (byte & 0x80) {
		filter->character[filter->character_len++] = byte;
		if (filter->character_len == sequence_len(filter->character[0]))
			end_character(filter, out);
	}
}

static void feed_text(struct filter *filter, struct cursor text, struct buf *out)
{
	struct cursor run;
	char byte;

	while (text.left > 0) {
		if (filter->character_len == 0 &&
		    cursor_bytes(&text, passing_len(filter, text), &run))
			buf_append(out, run.at, run.left);
		if (cursor_copy(&text, &byte, 1))
			feed_byte(filter, byte, out);
	}
}

void filter_feed(struct filter *filter, const void *data, size_t len, struct buf *out)
{
	struct cursor in = cursor_over(data, len);
	struct vt_token token;

	while (vt_next(&filter->parser, &in, &token)) {
		if (token.kind == VT_TEXT) {
			feed_text(filter, token.bytes, out);
		} else {
			end_character(filter, out);
			allowlist_write(&filter->allowlist, &token, out);
		}
	}
}
