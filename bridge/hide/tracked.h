/*
 * The paths in a git index, of versions 2 to 4 and either hash. What cannot be read, such as the
 * shared half of a split index, counts as untracked, which can only hide more. No I/O.
 */
#pragma once

#include "common/base/buf.h"
#include "common/base/cursor.h"

#define TRACKED_BYTES_MAX (64 << 20)

/* A zeroed struct tracks nothing. */
struct tracked {
	struct buf paths;   /* each after a byte that is 1 for a submodule, and before a NUL */
	struct buf offsets; /* of each path, as uint32_t, in the index's order */
};

void tracked_parse(struct tracked *out, struct cursor index);

/* Whether path is a tracked file or, if is_dir, a submodule. */
bool tracked_has(const struct tracked *tracked, const char *path, bool is_dir);
bool tracked_has_beneath(const struct tracked *tracked, const char *dir);

/* An entry of an index, with the low 32 bits of what git last saw of its file. */
struct tracked_entry {
	const char *path;
	uint32_t ctime_s;
	uint32_t inode;
	uint32_t mode;
};

typedef bool tracked_fn(const void *context, const struct tracked_entry *entry);

/* Whether any entry of an index passes the test. */
bool tracked_any(struct cursor index, tracked_fn *test, const void *context);

void tracked_free(struct tracked *tracked);
