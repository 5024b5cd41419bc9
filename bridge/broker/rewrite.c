#include "bridge/broker/rewrite.h"

#include <stdbool.h>
#include <string.h>

#include "bridge/broker/mask.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

struct replacement {
	char *from;
	char *to;
	struct buf held;
};

void rewrite_add(struct rewrite *rewrite, const char *from, const char *to)
{
	ARRAY_PUSH(rewrite->items, rewrite->len,
		   (struct replacement){ .from = xstrdup(from), .to = xstrdup(to) });
}

void rewrite_add_mask(struct rewrite *rewrite, const char *secret)
{
	AUTO_FREE char *stars = xstrdup(secret);

	memset(stars, MASK_CHAR, strlen(stars));
	rewrite_add(rewrite, secret, stars);
}

static void replace(struct replacement *replacement, struct buf *piece, bool is_last)
{
	struct buf *text = &replacement->held;
	size_t from_len = strlen(replacement->from);
	size_t done = 0;
	size_t held_len;
	const char *match;

	buf_append(text, buf_str(piece), piece->len);
	buf_truncate(piece, 0);
	while ((match = memmem(buf_str(text) + done, text->len - done, replacement->from,
			       from_len))) {
		size_t at = match - buf_str(text);

		buf_append(piece, buf_str(text) + done, at - done);
		buf_puts(piece, replacement->to);
		done = at + from_len;
	}
	held_len = is_last ? 0 : MIN(text->len - done, from_len - 1);
	buf_append(piece, buf_str(text) + done, text->len - done - held_len);
	buf_consume(text, text->len - held_len);
}

void rewrite_piece(struct rewrite *rewrite, struct buf *piece)
{
	for (size_t i = 0; i < rewrite->len; i++)
		replace(&rewrite->items[i], piece, false);
}

void rewrite_last_piece(struct rewrite *rewrite, struct buf *piece)
{
	for (size_t i = 0; i < rewrite->len; i++)
		replace(&rewrite->items[i], piece, true);
}

void rewrite_free(struct rewrite *rewrite)
{
	for (size_t i = 0; i < rewrite->len; i++) {
		free(rewrite->items[i].from);
		free(rewrite->items[i].to);
		buf_free(&rewrite->items[i].held);
	}
	free(rewrite->items);
	*rewrite = (struct rewrite){ 0 };
}
