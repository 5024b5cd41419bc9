/* Makes a request that a copy goes with, of a task's machine. */
#pragma once

#include "vmrun/task/copy/copy.h"

/* As errand_call(), but the copy follows the request. task is the order's. */
int copy_call(const struct copy_order *order, struct task *task, struct msg *request,
	      struct err *err);
