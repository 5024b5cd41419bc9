/*
 * The names in a file system, held in memory while layers are applied to it. Paths are resolved as
 * if the tree were the root, so that no name and no symlink leads out of it.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/err.h"

/* In place of a serial, for a folder that only the paths below it imply. */
#define TREE_IMPLIED 0

struct tree_entry {
	const char *path;
	size_t serial; /* the caller's number for it */
	bool is_folder;
	const char *symlink;  /* its target, if it is one */
	const char *hardlink; /* an earlier path, whose serial it then shares */
};

struct tree *tree_new(void);

/* Starts the next layer. Whiteouts remove only what earlier layers added. */
void tree_start_layer(struct tree *tree);

/* A folder merges with a folder. Anything else replaces what was there. */
int tree_add(struct tree *tree, const struct tree_entry *entry, struct err *err);

/* Returns 1 if path is a whiteout, and removes from lower layers what it names; 0 if not; or -1. */
int tree_white_out(struct tree *tree, const char *path, struct err *err);

/* Whether path leads to anything, through any symlinks. */
bool tree_has(struct tree *tree, const char *path);

/* Visits every name, parents first. Paths start with "." and pass through no symlink. */
typedef void tree_visit_fn(const char *path, size_t serial, void *context);
void tree_walk(const struct tree *tree, tree_visit_fn *visit, void *context);

void tree_free(struct tree *tree);
