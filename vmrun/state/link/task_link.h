/* Asks about a task that is on another machine, and keeps its record here up to date. */
#pragma once

#include "vmrun/state/link/link.h"
#include "vmrun/state/store/task.h"

/*
 * Takes what the task's machine has said of it: into *task, and into its record unless someone owns
 * that. An owner writes the record itself.
 */
void task_link_note(const struct places *places, struct task *task, const struct msg *status);

/*
 * Makes a request about the task, to which this adds the task's name, and notes the status in the
 * answer. Returns the connection if the answer is MSG_DONE. answer may be NULL.
 */
int task_link_call(const struct places *places, struct task *task, struct msg *request,
		   struct msg *answer, int timeout_ms, struct err *err);
