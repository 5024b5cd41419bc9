/*
 * Removing a task, for its owner, once no VM runs. Each step can be cut short and repeated. Nothing
 * here asks what would be lost: for a task that has run, go through vmrun/state/work/removal.h.
 */
#pragma once

#include "vmrun/state/store/task.h"

/* Removes what only a running VM needs from its folder: the socket and the scratch files. */
int teardown_scratch(const char *dir, struct err *err);

/* Removes the disk, and keeps the branches, the logs and the name. */
int teardown_discard(struct task *task, struct err *err);

/* Removes every trace. */
int teardown_purge(const struct task *task, struct err *err);
