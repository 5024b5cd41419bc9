/* Carries a commit's change over to another tree, by a three-way merge with no driver. */
#pragma once

#include "vmrun/review/pick/scratch_repo.h"

/* Makes to *tree the change from before to after. Conflicts are an error that lists their paths. */
int replay_change(const struct bench *bench, const git_oid *before, const git_oid *after,
		  git_oid *tree, struct err *err);
