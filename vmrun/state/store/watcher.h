/*
 * The one process that may watch a task from outside its VM. When the task is removed or gets
 * another, it is sent SIGTERM, which it may hold off only for a bounded time.
 */
#pragma once

#include "vmrun/state/store/task.h"

/* Dismisses any earlier watcher, and returns the descriptor that the next must inherit. */
int watcher_make_post(const struct task *task, struct err *err);

/* For the watcher, as it starts. Returns false if it has been dismissed already. */
bool watcher_take_post(int post);

/* For a task whose VM has ended. First gives the watcher a moment to finish by itself. */
void watcher_dismiss(const struct task *task);
