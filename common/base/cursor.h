/*
 * A bounds-checked reader, through which all bytes from a guest are parsed. Each call either takes
 * what it was asked for and returns true, or takes nothing and returns false. A cursor never points
 * into guest memory, which could change under it: copy first, then read the copy.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const char *at;
	size_t left;
};

static inline struct cursor cursor_over(const void *data, size_t len)
{
	return (struct cursor){ .at = data, .left = len };
}

/* Splits the next len bytes off as a cursor of their own. */
static inline bool cursor_bytes(struct cursor *cur, size_t len, struct cursor *out)
{
	if (len > cur->left)
		return false;
	*out = cursor_over(cur->at, len);
	if (len > 0)
		*cur = cursor_over(cur->at + len, cur->left - len);
	return true;
}

static inline bool cursor_skip(struct cursor *cur, size_t len)
{
	return cursor_bytes(cur, len, &(struct cursor){ 0 });
}

static inline bool cursor_copy(struct cursor *cur, void *out, size_t len)
{
	struct cursor part;

	if (!cursor_bytes(cur, len, &part))
		return false;
	if (len > 0)
		memcpy(out, part.at, len);
	return true;
}

static inline bool cursor_be32(struct cursor *cur, uint32_t *out)
{
	if (!cursor_copy(cur, out, sizeof(*out)))
		return false;
	*out = be32toh(*out);
	return true;
}

/* Splits off the bytes before the next delimiter, and takes the delimiter too. */
static inline bool cursor_until(struct cursor *cur, char delimiter, struct cursor *out)
{
	const char *end = cur->left > 0 ? memchr(cur->at, delimiter, cur->left) : NULL;

	if (!end)
		return false;
	*out = cursor_over(cur->at, end - cur->at);
	*cur = cursor_over(end + 1, cur->left - out->left - 1);
	return true;
}

/* Takes a NUL-terminated string, which stays in the cursor's memory. */
static inline bool cursor_string(struct cursor *cur, const char **out)
{
	struct cursor text;

	if (!cursor_until(cur, '\0', &text))
		return false;
	*out = text.at;
	return true;
}

/* Takes text, if that is what comes next. */
static inline bool cursor_skip_text(struct cursor *cur, const char *text)
{
	size_t len = strlen(text);

	return cur->left >= len && memcmp(cur->at, text, len) == 0 && cursor_skip(cur, len);
}

/* cursor_until(), but the last field needs no delimiter. Returns false if nothing is left. */
static inline bool cursor_field(struct cursor *cur, char delimiter, struct cursor *out)
{
	return cur->left > 0 &&
	       (cursor_until(cur, delimiter, out) || cursor_bytes(cur, cur->left, out));
}

/* What some editors put at the start of a UTF-8 file. */
#define UTF8_BOM "\xef\xbb\xbf"
