/* Removing a task, for its owner, once no VM runs. Each step can be cut short and repeated. */
#pragma once

#include "vmrun/store/task.h"

/* Removes what only a running VM needs. */
int teardown_tidy(const struct task *task, struct err *err);

/*
 * Removes the disk, and keeps the branches, the logs and the name. Returns 1 if there is work to
 * keep, and 0 if the task changed nothing and is now purged.
 */
int teardown_discard(struct task *task, struct err *err);

/* Removes every trace. */
int teardown_purge(const struct task *task, struct err *err);
