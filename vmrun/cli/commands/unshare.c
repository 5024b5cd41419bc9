#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/launch/amend.h"

const struct command unshare_command = {
	.name = "unshare",
	.operands = "TASK SHARE",
	.summary = "Take a shared folder away from a task",
	.details = "SHARE is its name under /shares. Files that are open there can be read no\n"
		   "further. What the guest has read already, it keeps.\n",
	.min_operands = 2,
	.max_operands = 2,
	.run = amend_unshare,
};
