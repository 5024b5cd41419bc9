/*
 * A save replaces the one before it, which stays reachable only because the guest has put it in the
 * journal. Another machine could leave that out, and then take back work that is already here.
 */
#pragma once

#include "vmrun/state/store/task.h"

/* Keeps as a replaced tip each save that no lasting ref of the task's reaches. */
int unjournaled_keep(const struct task *task, struct err *err);
