/* Applies some of a file's hunks. Their places are known exactly, so nothing is searched for. */
#pragma once

#include "vmrun/review/pick/pick.h"

/* Whether an item is in the commit with this number, or in an earlier one. */
static inline bool item_is_in(const struct item *item, int commit)
{
	return item->choice >= 1 && item->choice <= commit;
}

/* Appends the text old, with each of one file's hunks applied that item_is_in() the commit. */
void patch_apply(struct cursor old, const struct item *items, size_t len, int commit,
		 struct buf *out);
