/*
 * What the revision that a pick goes onto still lacks of the draft. Runs in the sandbox.
 *
 * The items of such a pick are cut against its start: the base, plus all of the draft that the
 * revision has. The start is also the common ancestor when the choices are merged into the
 * revision, so the user's own changes, and those of other tasks, are kept or are a conflict.
 */
#pragma once

#include "vmrun/review/pick/blocks.h"
#include "vmrun/review/pick/onto.h"
#include "vmrun/review/pick/scratch_repo.h"

/* Sets *start, which may exist only in the memory of scratch. The same input gives the same tree.
 */
int missing_find_start(const struct scratch_repo *scratch, const struct onto *onto,
		       const git_oid *tip, git_oid *start, struct err *err);

struct missing {
	struct change_list changes; /* from the start to the tip */
	/* For each change, the blocks of its old file that the revision has changed otherwise. */
	struct block_list *others;
};

/* onto is the revision's tree, and rest is the draft with the start as its base. */
int missing_list(const struct scratch_repo *scratch, const git_oid *onto, const struct draft *rest,
		 struct missing *out, struct err *err);
void missing_free(struct missing *missing);
