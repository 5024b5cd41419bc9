/* The chain of tasks that a draft's task was started from, with --from. */
#pragma once

#include "vmrun/review/draft/draft.h"

#define LINEAGE_TASKS_MAX 100

/*
 * Appends, nearest first, each task whose latest work has changed since the next was started from
 * it, unless the draft has that work. Running ones are asked to save by deadline. A purged task
 * ends the chain.
 */
int lineage_find_ahead(const struct places *places, const struct draft *draft, int64_t deadline,
		       struct strv *names, struct err *err);
