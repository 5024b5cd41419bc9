/* Processes that watch a task from outside its VM, and must be gone by the time that it is. */
#pragma once

#include "vmrun/state/store/task.h"

/* Returns a descriptor. Whoever has it open counts as a watcher. */
int watchers_join(const struct task *task, struct err *err);

/* For a watcher that would otherwise wait on: whether the task is being removed. */
bool watchers_are_dismissed(int membership);

/* For a task whose VM has ended: waits for its watchers to finish. */
void watchers_dismiss(const struct task *task);
