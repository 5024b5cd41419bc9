/* The existing task that `run --from` starts a new task from. */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/*
 * For `run --from`: refreshes heir->from, gives heir that task's project and base, and opens a
 * checkout: the one around dir or, if that is NULL, the task's own before any other.
 */
int from_task_prepare(const struct places *places, const char *dir, struct checkout *checkout,
		      struct task *heir, struct err *err);
