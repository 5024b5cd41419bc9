/* Two texts as numbered lines, and the runs of lines in which they differ. Does no I/O. */
#pragma once

#include "common/base/buf.h"
#include "vmrun/review/draft/hunks.h"

struct lines {
	struct cursor bytes;
	size_t *starts; /* the offset of each line, and then that of the end */
	size_t len;
};

struct lines lines_of(struct cursor bytes);
/* The lines from start up to end. */
struct cursor lines_slice(const struct lines *lines, size_t start, size_t end);
void lines_append(struct buf *out, const struct lines *lines, size_t start, size_t end);
void lines_free(struct lines *lines);

/* A change with no unchanged line in it: the smallest part into which a hunk can be split. */
struct block {
	size_t old_start;
	size_t old_end;
	size_t new_start;
	size_t new_end;
};

struct block_list {
	struct block *items;
	size_t len;
};

int blocks_between(struct cursor old, struct cursor new, struct block_list *out, struct err *err);
void block_list_free(struct block_list *list);

/*
 * Appends old, with those of the blocks from old to theirs that ours has too. A block that ours
 * has mixed with changes of its own does not count.
 */
int blocks_apply_shared(struct cursor old, struct cursor ours, struct cursor theirs,
			struct buf *out, struct err *err);
