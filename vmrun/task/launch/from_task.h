/* The existing task that `run --from` starts a new task from. */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/*
 * Saves the task that new_task->from names, and gives new_task its project and base. Opens the
 * checkout around dir or, if dir is NULL, preferably that task's own checkout.
 */
int from_task_prepare(const struct places *places, const char *dir, struct checkout *checkout,
		      struct task *new_task, struct err *err);
