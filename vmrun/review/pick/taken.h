/*
 * What a pick has taken, as a tree for the next pick to start from. Runs in the sandbox.
 *
 * It is the pick's start with every chosen item, in the agent's own words: a line that the user
 * rewrote counts as taken, so that no later pick undoes the edit. A line that the user only left
 * out of a hunk is still missing.
 */
#pragma once

#include "vmrun/review/pick/compose.h"

/* On entry, *tree is the pick's start with every chosen item as the user edited it. */
int taken_undo_rewrites(const struct pick *pick, const struct scratch_repo *scratch, git_oid *tree,
			struct err *err);
