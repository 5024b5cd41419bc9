#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/launch/amend.h"
#include "vmrun/task/launch/exposure.h"

const struct command share_command = {
	.name = "share",
	.operands = "TASK [NAME=]DIR",
	.summary = "Show a task a folder, read-only, with no restart",
	.details = "It appears as /shares/NAME, and is kept across 'vmrun resume'. NAME is the\n"
		   "folder's own unless given.\n",
	.options = (const struct option[]){ OPTION_SHARE_HOME, { 0 } },
	.min_operands = 2,
	.max_operands = 2,
	.run = amend_share,
};
