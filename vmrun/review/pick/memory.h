/* What a pick's items point into, for the files of this module alone. */
#pragma once

#include "vmrun/review/pick/pick.h"

struct pick_memory {
	char *answer;                   /* the reader's, which holds the lines */
	struct comparison *comparisons; /* by change */
	size_t item_cap;
	void **blocks;
	size_t block_count;
};

/* Returns zeroed memory that lasts as long as the pick. */
void *pick_alloc(struct pick *pick, size_t count, size_t size);

/* Makes room for more items, which may move them. */
void pick_reserve(struct pick *pick, size_t more);
