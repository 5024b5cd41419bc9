#include "bridge/broker/mask.h"

#include <string.h>

#include "common/base/alloc.h"

void mask_in_place(const char *key, char *text, size_t len)
{
	size_t key_len = strlen(key);
	const char *end = text + len;

	while ((text = memmem(text, end - text, key, key_len))) {
		memset(text, MASK_CHAR, key_len);
		text += key_len;
	}
}

/* The length of the longest end of text that is a start of the key. */
static size_t overlap(const char *key, const char *text, size_t len)
{
	size_t tail = MIN(len, strlen(key) - 1);

	while (tail > 0 && memcmp(text + len - tail, key, tail) != 0)
		tail--;
	return tail;
}

void mask_feed(struct mask *mask, const char *data, size_t len, struct buf *out)
{
	size_t start = out->len;

	mask_finish(mask, out);
	buf_append(out, data, len);
	mask_in_place(mask->key, out->data + start, out->len - start);
	mask->held = overlap(mask->key, out->data + start, out->len - start);
	buf_truncate(out, out->len - mask->held);
}

void mask_finish(struct mask *mask, struct buf *out)
{
	buf_append(out, mask->key, mask->held);
	mask->held = 0;
}
