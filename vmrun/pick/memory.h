/* What a pick's items point into, for the files of this module alone. */
#pragma once

#include "vmrun/pick/pick.h"

/* The two versions of a file that was cut into hunks. All zero for any other. */
struct pick_texts {
	struct content old;
	struct content new;
	struct hunk_list hunks;
};

struct pick_memory {
	struct pick_texts *texts; /* by change */
	size_t text_bytes;        /* what they take in all */
	size_t item_cap;
	void **blocks;
	size_t block_count;
};

/* Returns zeroed memory that lasts as long as the pick. */
void *pick_alloc(struct pick *pick, size_t count, size_t size);

/* Makes room for more items, which may move them. */
void pick_reserve(struct pick *pick, size_t more);
