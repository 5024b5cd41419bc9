/* Tells the user when a task would see more than they may think. */
#pragma once

#include "vmrun/state/checkout/checkout.h"
#include "vmrun/state/store/task.h"

/* Listing a commit's files is given up after this long. */
#define SHARE_WARNINGS_TIMEOUT_MS 1000

/*
 * Fails if a share from index first on holds HOME, unless task->share_home is set. On a terminal it
 * asks, and a yes sets task->share_home.
 */
int share_warnings_confirm_home(struct task *task, size_t first, struct err *err);

/* Warns of files in the task's base commit that its globs would hide. */
void share_warnings_committed(const struct checkout *checkout, const struct task *task);
