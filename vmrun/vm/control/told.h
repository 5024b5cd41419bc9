/* What a CONTROL_TELL does to a task's prompts, whether a supervisor or vmrun owns the task. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/prompts.h"

/* Changes *prompts in memory only, and fills in the answer's waiting and dropped. */
int told_apply(const struct msg *request, struct prompts *prompts, struct msg *answer,
	       struct err *err);
