/* Asks a running task to save its work, and waits for the answer. */
#pragma once

#include "vmrun/task/client/control.h"

#define SAVING_PATIENCE_MS 10000 /* how long a command waits for a save before it says so */

/* Does nothing unless the task is running. At the deadline err->code is ETIMEDOUT, and the save
 * goes on. */
int saving_request(const struct places *places, const char *name, int64_t deadline,
		   struct err *err);

/* The same, on a connection that is already open. Sets task->left_behind. */
int saving_request_on(struct control *control, struct task *task, int64_t deadline,
		      struct err *err);

/*
 * Brings the task's latest work up to date, from its guest or its machine, or warns that it is not.
 * Whatever reads a task's work calls this first. Returns false if a save was still going on at the
 * deadline.
 */
bool saving_refresh(const struct places *places, struct task *task, int64_t deadline);

void saving_say_waiting(const char *task);
