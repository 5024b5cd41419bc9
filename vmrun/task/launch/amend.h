/* Changes a task's policy: through its supervisor if it runs, and otherwise in its record. */
#pragma once

#include "vmrun/cli/args/command.h"

/* These take the task's name as the first operand, and return what a command's run() does. */

/* The other operands are rules. */
int amend_allow(const struct invocation *call, struct err *err);
int amend_deny(const struct invocation *call, struct err *err);

/* The other is [NAME=]DIR for the first, and NAME for the second. */
int amend_share(const struct invocation *call, struct err *err);
int amend_unshare(const struct invocation *call, struct err *err);
