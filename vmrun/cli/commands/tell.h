/* `tell`, for the other commands that send the agent a message. */
#pragma once

#include "vmrun/task/tell/tell.h"

/*
 * After tell_queue(): resumes the task if it has stopped, and says on standard error what became of
 * the message. Unless detach is set, stays with a task that it resumed, and returns its status.
 */
int tell_deliver(const struct places *places, const char *name, struct told *told, bool detach,
		 struct err *err);
