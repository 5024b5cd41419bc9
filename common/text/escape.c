#include "common/text/escape.h"

#include <string.h>

#include "common/base/alloc.h"

#define NON_JOINER 0x200c
#define JOINER 0x200d
#define TEXT_SELECTOR 0xfe0e
#define EMOJI_SELECTOR 0xfe0f
#define KEYCAP 0x20e3
#define BLACK_FLAG 0x1f3f4
#define ASCII_BLOCK 32

struct range {
	uint32_t first, last;
};

/* Unicode's controls, line separators and default-ignorable code points. */
static const struct range deceptive[] = {
	{ 0x0000, 0x001f },   { 0x007f, 0x009f },   { 0x00ad, 0x00ad },   { 0x034f, 0x034f },
	{ 0x061c, 0x061c },   { 0x115f, 0x1160 },   { 0x17b4, 0x17b5 },   { 0x180b, 0x180f },
	{ 0x200b, 0x200f },   { 0x2028, 0x202e },   { 0x2060, 0x206f },   { 0x3164, 0x3164 },
	{ 0xfe00, 0xfe0f },   { 0xfeff, 0xfeff },   { 0xffa0, 0xffa0 },   { 0xfff0, 0xfffb },
	{ 0x1bca0, 0x1bca3 }, { 0x1d173, 0x1d17a }, { 0xe0000, 0xe0fff },
};

/* Where emoji are. Their neighbours in these blocks are symbols too, and never letters. */
static const struct range pictures[] = {
	{ 0x00a9, 0x00a9 }, { 0x00ae, 0x00ae }, { 0x203c, 0x203c }, { 0x2049, 0x2049 },
	{ 0x2122, 0x2122 }, { 0x2139, 0x2139 }, { 0x2194, 0x21aa }, { 0x231a, 0x23fa },
	{ 0x24c2, 0x24c2 }, { 0x25aa, 0x27bf }, { 0x2934, 0x2935 }, { 0x2b05, 0x2b55 },
	{ 0x3030, 0x3030 }, { 0x303d, 0x303d }, { 0x3297, 0x3299 }, { 0x1f000, 0x1faff },
};

/* The scripts that spell with joiners: Arabic, Syriac, those of India, Myanmar and Khmer. */
static const struct range joining_scripts[] = {
	{ 0x0620, 0x06ff }, { 0x0710, 0x074f }, { 0x0900, 0x097f }, { 0x0980, 0x09ff },
	{ 0x0a00, 0x0a7f }, { 0x0a80, 0x0aff }, { 0x0b00, 0x0b7f }, { 0x0b80, 0x0bff },
	{ 0x0c00, 0x0c7f }, { 0x0c80, 0x0cff }, { 0x0d00, 0x0d7f }, { 0x0d80, 0x0dff },
	{ 0x1000, 0x109f }, { 0x1780, 0x17b3 }, { 0x17b6, 0x17d3 },
};

/* After a black flag: England, Scotland and Wales. Any other run of tags could carry hidden text.
 */
static const char *const flag_tags[] = {
	"\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
	"\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
};

static const struct range *find_range(const struct range *ranges, size_t count, uint32_t c)
{
	for (size_t i = 0; i < count && c >= ranges[i].first; i++)
		if (c <= ranges[i].last)
			return &ranges[i];
	return NULL;
}

#define RANGE_OF(ranges, c) find_range(ranges, ARRAY_LEN(ranges), c)

bool escape_is_deceptive(uint32_t code_point)
{
	return RANGE_OF(deceptive, code_point);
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

void utf8_append(struct buf *out, uint32_t code_point)
{
	static const unsigned char lead[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	size_t more = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
	unsigned char bytes[4];

	for (size_t i = more; i > 0; i--, code_point >>= 6)
		bytes[i] = 0x80 | (code_point & 0x3f);
	bytes[0] = lead[more] | code_point;
	buf_append(out, bytes, more + 1);
}

static bool joins(uint32_t before, uint32_t joiner, uint32_t after)
{
	const struct range *script = RANGE_OF(joining_scripts, before);

	if (script)
		return script == RANGE_OF(joining_scripts, after);
	return joiner == JOINER && (before == EMOJI_SELECTOR || RANGE_OF(pictures, before)) &&
	       RANGE_OF(pictures, after);
}

/* How many bytes at the start of text can be shown as they are, after the character before. */
static size_t harmless_len(uint32_t before, const char *text, size_t len, uint32_t *c)
{
	size_t n = utf8_decode(text, len, c);
	uint32_t after = 0;

	if (n == 0 || !escape_is_deceptive(*c))
		return n;
	utf8_decode(text + n, len - n, &after);
	if (*c == JOINER || *c == NON_JOINER)
		return joins(before, *c, after) ? n : 0;
	if (*c == EMOJI_SELECTOR && after == KEYCAP)
		return before == '#' || before == '*' || (before >= '0' && before <= '9') ? n : 0;
	if (*c == EMOJI_SELECTOR || *c == TEXT_SELECTOR)
		return RANGE_OF(pictures, before) ? n : 0;
	for (size_t i = 0; before == BLACK_FLAG && i < ARRAY_LEN(flag_tags); i++) {
		n = strlen(flag_tags[i]);
		if (n <= len && memcmp(text, flag_tags[i], n) == 0)
			return n;
	}
	return 0;
}

/* Nearly all text is printable ASCII, so that is passed over a block at a time. */
static size_t ascii_len(const char *text, size_t len, enum escape_mode mode)
{
	unsigned char layout_stays = mode == ESCAPE_BLOCK;
	size_t at = 0;

	for (; len - at >= ASCII_BLOCK; at += ASCII_BLOCK) {
		unsigned char plain = 1;

		/* No branch, so that the compiler can test the bytes together. */
		for (size_t i = 0; i < ASCII_BLOCK; i++) {
			unsigned char c = text[at + i];

			plain &= ((c >= ' ') & (c <= '~')) |
				 (layout_stays & ((c == '\n') | (c == '\t')));
		}
		if (!plain)
			break;
	}
	return at;
}

size_t escape_plain_len(const char *text, size_t len, enum escape_mode mode)
{
	size_t at = ascii_len(text, len, mode);
	uint32_t before = at > 0 ? (unsigned char)text[at - 1] : 0;

	while (at < len) {
		uint32_t c = (unsigned char)text[at];
		size_t n = 1;

		if ((c < ' ' || c > '~') && !(mode == ESCAPE_BLOCK && (c == '\n' || c == '\t'))) {
			uint32_t decoded = 0;

			n = harmless_len(before, text + at, len - at, &decoded);
			if (n == 0)
				break;
			c = decoded;
		}
		before = c;
		at += n;
	}
	return at;
}

/* Escapes the first character or invalid byte, and returns its length. */
static size_t escape_one(struct buf *out, const char *text, size_t len)
{
	uint32_t c = 0;
	size_t n = utf8_decode(text, len, &c);

	if (n > 1)
		buf_printf(out, "<U+%04X>", c);
	else
		buf_printf(out, "\\x%02x", (unsigned char)text[0]);
	return MAX(n, 1);
}

size_t escape_append_counted(struct buf *out, const char *text, size_t len, enum escape_mode mode,
			     bool highlight)
{
	size_t count = 0;

	for (size_t at = 0; at < len; count++) {
		size_t plain = escape_plain_len(text + at, len - at, mode);

		buf_append(out, text + at, plain);
		at += plain;
		if (at == len)
			break;
		buf_puts(out, highlight ? "\033[7m" : "");
		at += escape_one(out, text + at, len - at);
		buf_puts(out, highlight ? "\033[27m" : "");
	}
	return count;
}

void escape_append(struct buf *out, const char *text, size_t len, enum escape_mode mode)
{
	escape_append_counted(out, text, len, mode, false);
}

char *escape_dup(const char *text, enum escape_mode mode)
{
	struct buf out = { 0 };

	escape_append(&out, text, strlen(text), mode);
	return buf_take(&out);
}

char *escape_quote(const char *text, size_t max_len)
{
	size_t len = strnlen(text, max_len);
	struct buf quoted = { 0 };

	buf_puts(&quoted, "'");
	escape_append(&quoted, text, len, ESCAPE_LINE);
	buf_puts(&quoted, text[len] ? "...'" : "'");
	return buf_take(&quoted);
}
