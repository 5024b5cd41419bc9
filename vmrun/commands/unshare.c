#include "vmrun/commands/commands.h"
#include "vmrun/launch/amend.h"

const struct command unshare_command = {
	.name = "unshare",
	.operands = "TASK NAME",
	.summary = "Take a shared folder away from a task",
	.details = "Files that are open there can be read no further. What the guest has read\n"
		   "already, it keeps.\n",
	.min_operands = 2,
	.max_operands = 2,
	.run = amend_unshare,
};
