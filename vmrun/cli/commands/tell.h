/* `tell`, for the other commands that send the agent a message. */
#pragma once

#include "vmrun/task/tell/tell.h"

/*
 * Queues the message, resumes the task if it has stopped, and says on standard error what became of
 * the message. Unless detach is set, stays with a task that it resumed, and returns its status.
 */
int tell_and_deliver(const struct places *places, const char *name, const struct tell_order *order,
		     bool detach, struct err *err);
