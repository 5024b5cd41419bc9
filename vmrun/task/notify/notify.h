/*
 * The setting `notify`. A watcher, which has the user's own environment and stands outside the VM's
 * namespaces, runs that command:
 *
 *   vmrun-notify TASK COMMAND...
 *
 * It trusts nothing that it hears of the task, and only chooses among words of its own.
 */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

#define NOTIFY_POST_FD 3 /* see watcher.h */

/* For a task that has just been launched. Does nothing without the setting, and only warns. */
void notify_start(const struct places *places, const struct task *task);
