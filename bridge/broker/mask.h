/* Blots a key out of a stream, at the same length, however the stream is cut into pieces. */
#pragma once

#include "common/base/buf.h"

#define MASK_CHAR '*'

struct mask {
	const char *key; /* borrowed, and not empty */
	size_t held;     /* the stream so far ends with this much of the key, not yet given out */
};

/* Appends data to out, masked, but for a tail that the next piece could complete to the key. */
void mask_feed(struct mask *mask, const char *data, size_t len, struct buf *out);

/* Appends what was held back. */
void mask_finish(struct mask *mask, struct buf *out);

/* Masks text that is whole, in place. */
void mask_in_place(const char *key, char *text, size_t len);
