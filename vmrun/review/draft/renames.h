/* Pairs deleted files with added ones. A pair that is missed only makes the diff longer. */
#pragma once

#include "vmrun/review/draft/changes.h"

/* Identical files are always paired. Similar ones are looked for within these limits. */
#define RENAMES_PAIRS_MAX 250000
#define RENAMES_BYTES_MAX (64 << 20)
#define RENAMES_SIMILAR_PERCENT 50

/* Turns each pair into one change, and sorts the list. */
void renames_find(git_repository *repo, struct change_list *list);
