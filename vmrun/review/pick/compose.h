/* The tree of each commit: the pick's start, plus the items of that commit and of all before it. */
#pragma once

#include "vmrun/review/pick/lfs_clean.h"
#include "vmrun/review/pick/pick.h"

/* The tree against which the items were cut. */
const git_oid *compose_start(const struct pick *pick, const struct scratch_repo *scratch);

/* Fails, naming the items, if one needs a path that another has not yet given up. */
int compose_tree(const struct pick *pick, int commit, const struct scratch_repo *scratch,
		 struct lfs_clean *lfs, git_oid *out, struct err *err);

/* Removes each old side from *tree, and then adds each new side. */
int compose_changes(const struct scratch_repo *scratch, const struct change_list *changes,
		    git_oid *tree, struct err *err);

#define COMPOSE_CONFLICT (-2)

/*
 * Changes *tree as before was changed to after, by a three-way merge with no driver. Conflicts are
 * an error that lists their paths, with the result COMPOSE_CONFLICT.
 */
int compose_onto(const struct scratch_repo *scratch, const git_oid *before, const git_oid *after,
		 git_oid *tree, struct err *err);
