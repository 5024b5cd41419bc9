/* A scratch tree to serve, with files in and around its share that no guest may learn of. */
#pragma once

#include "bridge/hide/policy.h"

/* In the content of each such file, and in its name where that is free. */
#define TREE_CANARY "CANARY"
/* The time at which each was modified. */
#define TREE_CANARY_TIME UINT64_C(0x44414542)

struct tree {
	char *root;
	struct hide_policy policy;
};

/* Made at the first call, and removed at exit. */
const struct tree *tree_get(void);

/* Any of the names that the tree holds, in sight or not. */
const char *tree_name(unsigned choice);

/* As the host might: swaps a folder or a file for a symlink that leads out, or for a FIFO. */
void tree_swap(unsigned choice);

/* Undoes the swaps. Checks that nothing was written, and that nothing outside was opened. */
void tree_restore(void);
