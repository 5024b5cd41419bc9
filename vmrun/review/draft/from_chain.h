/* The chain of tasks that a draft's task was started from, with --from. */
#pragma once

#include "vmrun/review/draft/draft.h"

#define FROM_CHAIN_TASKS_MAX 100

/*
 * Appends, nearest first, each task up the chain that has gained work since its child started from
 * it, unless the draft has that work. Running tasks are asked to save by deadline. A purged task
 * ends the chain.
 */
int from_chain_find_ahead(const struct places *places, const struct draft *draft, int64_t deadline,
			  struct strv *names, struct err *err);
