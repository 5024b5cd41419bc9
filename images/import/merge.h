/*
 * Merges a stack of tar archives into one, without unpacking them. A first pass works out which
 * entries are left in the end, and under which names. A second pass copies those entries.
 */
#pragma once

#include "images/import/limits.h"
#include "images/import/name_tree.h"
#include "images/import/tar.h"

struct layers {
	struct span items[IMPORT_LAYERS_MAX]; /* the lowest first */
	size_t len;
	bool has_whiteouts; /* in a plain tarball, ".wh.x" is only a name */
};

struct merge {
	const struct layers *layers;
	struct tree *tree;
	uint64_t bytes; /* the room that the result takes, in whole blocks */
	uint64_t files;

	struct member *members; /* by serial */
	size_t member_count;
};

/* The first pass. layers must outlive out. */
int merge_plan(const struct layers *layers, struct merge *out, struct err *err);

/*
 * Writes a pax archive in which each name comes once, none passes through a symlink, and owners are
 * numbers.
 */
int merge_write(const struct merge *merge, int out, struct err *err);

void merge_free(struct merge *merge);
