/*
 * What CONTROL_ALLOW, CONTROL_DENY, CONTROL_ADD_SHARE and CONTROL_REMOVE_SHARE do to a task's
 * record. The task's owner applies them: its supervisor or, if it has none, the command itself.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/log.h"
#include "vmrun/state/store/task.h"

#define TASK_RULES_MAX 1024

/* Returns once the change is on disk, and in the log. If it fails, the policy is as it was. */
int policy_record_change(struct task *task, const struct msg *request, struct log *events,
			 struct err *err);

/* The folder of the task's share of that name. NULL, with err set, if there is none. */
const char *policy_record_find_share(const struct task *task, const char *name, struct err *err);
