/*
 * A task's status: how it is going, as the fields of a message from the machine that runs it. What
 * the user asked for is no part of it, so the other machine cannot change that here.
 *
 * The status of a task that the machine does not have is `missing=1`.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/task.h"

/* Of each text. The rest is cut off. */
#define TASK_STATUS_TEXT_MAX 2048

void task_status_add(struct msg *msg, const struct task *task);

/* Changes the task in memory, and trusts nothing in status. Returns whether it differs now. */
bool task_status_apply(struct task *task, const struct msg *status);
