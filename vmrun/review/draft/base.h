/*
 * Finds a draft's base: the user's commit that the draft is compared with. A "given" commit is one
 * that the task got from the user's checkout: at launch, through --from, or by `send`.
 */
#pragma once

#include "vmrun/review/draft/draft.h"

/* How many of a draft's commits are searched for one that amends a commit of the user's. */
#define BASE_COMMITS_MAX 10000

/* Sets *base, which the caller frees, or leaves it NULL if the project had no commit. */
int base_find(const struct draft *draft, const char *tip, char **base, enum ancestry *ancestry,
	      struct err *err);
