#include "bridge/broker/mask.h"

#include <ctype.h>
#include <string.h>

#include "common/base/alloc.h"

void mask_in_place(const char *key, char *text, size_t len)
{
	size_t key_len = strlen(key);
	const char *end = text + len;

	while (key_len > 0 && (text = memmem(text, end - text, key, key_len))) {
		memset(text, MASK_CHAR, key_len);
		text += key_len;
	}
}

/* The length of the longest end of text that could be the start of a key of this length. */
static size_t tail_to_hold(const char *key, const char *text, size_t len)
{
	size_t most = *key ? MIN(len, strlen(key) - 1) : 0;
	size_t tail = 0;

	for (; tail < most; tail++) {
		unsigned char byte = text[len - 1 - tail];

		if (!isgraph(byte) && !(byte && strchr(key, byte)))
			break;
	}
	return tail;
}

void mask_feed(struct mask *mask, const char *data, size_t len, struct buf *out)
{
	size_t start = out->len;
	size_t tail;

	mask_finish(mask, out);
	buf_append(out, data, len);
	mask_in_place(mask->key, out->data + start, out->len - start);
	tail = tail_to_hold(mask->key, out->data + start, out->len - start);
	buf_append(&mask->held, out->data + out->len - tail, tail);
	buf_truncate(out, out->len - tail);
}

void mask_finish(struct mask *mask, struct buf *out)
{
	buf_append(out, mask->held.data, mask->held.len);
	buf_free(&mask->held);
}
