/* Replaces texts in a stream, wherever its pieces happen to end. No I/O. */
#pragma once

#include "common/base/buf.h"

/* Each replacement reads what the one before it wrote. A zeroed struct changes nothing. */
struct rewrite {
	struct replacement *items;
	size_t len;
};

/* Copies both texts. from must not be empty. */
void rewrite_add(struct rewrite *rewrite, const char *from, const char *to);

/* Replaces secret with as many stars, so that the stream keeps its length. */
void rewrite_add_mask(struct rewrite *rewrite, const char *secret);

/*
 * Rewrites piece in place. Its end could be the start of a match, so it is held back for the next
 * piece. It is held whether or not it matches, or a guest could guess a secret byte by byte.
 */
void rewrite_piece(struct rewrite *rewrite, struct buf *piece);

/* The same, but gives out all that is held. Another stream may follow. */
void rewrite_last_piece(struct rewrite *rewrite, struct buf *piece);

void rewrite_free(struct rewrite *rewrite);
