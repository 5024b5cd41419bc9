/* Carries a commit's change over to another tree, by a three-way merge with no driver. */
#pragma once

#include "vmrun/review/pick/scratch_repo.h"

/* Changes *tree as before was changed to after. Conflicts are an error that lists their paths. */
int cherry_pick_tree(const struct scratch_repo *scratch, const git_oid *before,
		     const git_oid *after, git_oid *tree, struct err *err);
