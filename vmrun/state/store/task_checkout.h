/* Finds the user's checkout of a task's repository, which may have moved since the launch. */
#pragma once

#include "vmrun/state/store/task.h"

/* Opens the checkout around dir. Fails if it is of another repository than the task's. */
int task_checkout_open_at(const struct task *task, const char *dir, struct checkout *out,
			  struct err *err);

/* Tries the current folder, then the one the task was launched in, then the main worktree. */
int task_checkout_open(const struct task *task, struct checkout *out, struct err *err);

/* The same, but tries the folder that the task was launched in first. */
int task_checkout_open_own(const struct task *task, struct checkout *out, struct err *err);
