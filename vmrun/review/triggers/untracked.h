/* The user's untracked files that new files would land on. It reads only names, never content. */
#pragma once

#include "common/base/strset.h"
#include "vmrun/state/checkout/checkout.h"

/* Starts zeroed, but for checkout. */
struct worktree {
	const struct checkout *checkout;
	struct strset folders; /* those known to be real ones */
	struct strset tracked;
	bool has_tracked;
};

/* Sets *victim, which the caller frees, or leaves it NULL. path may be anything. */
int worktree_find_victim(struct worktree *worktree, const char *path, char **victim,
			 struct err *err);
void worktree_free(struct worktree *worktree);
