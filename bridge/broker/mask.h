/* Overwrites a key with stars wherever a response has it, even across two pieces. */
#pragma once

#include "common/base/buf.h"

#define MASK_CHAR '*'

struct mask {
	const char *key; /* borrowed; if it is empty, nothing is masked */
	struct buf held; /* the end of the stream so far, not yet given out */
};

/*
 * Appends data to out, masked. The end of its last word could be the start of the key, so it is
 * held back. It is held whether or not it matches: otherwise a guest that chooses the text could
 * guess the key one byte at a time.
 */
void mask_feed(struct mask *mask, const char *data, size_t len, struct buf *out);

/* Appends what was held back, and frees it. */
void mask_finish(struct mask *mask, struct buf *out);

/* Masks text that is whole, in place. */
void mask_in_place(const char *key, char *text, size_t len);
