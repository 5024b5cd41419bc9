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

/* On the machine that runs the task: adds its status, with its agent's activity. */
void task_status_describe(struct msg *msg, const struct task *task);

/* Returns false if the status has no state. */
bool task_status_state(const struct msg *status, enum task_state *out);

/* Changes the task in memory, and trusts nothing in status. Returns whether it differs now. */
bool task_status_apply(struct task *task, const struct msg *status);

/* Whether the status has another activity than the task's folder, and how its owner stores that. */
bool task_status_has_new_activity(const struct task *task, const struct msg *status);
int task_status_store_activity(const struct task *task, const struct msg *status, struct err *err);
