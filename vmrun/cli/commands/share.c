#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/launch/change_policy.h"

static int add_share(const struct invocation *call, struct err *err)
{
	return change_policy_share(&call->places, call->operands.items[0], call->operands.items[1],
				   option_given(call, "share-home"), err);
}

static int remove_share(const struct invocation *call, struct err *err)
{
	return change_policy_unshare(&call->places, call->operands.items[0],
				     call->operands.items[1], err);
}

const struct command share_command = {
	.name = "share",
	.operands = "TASK [NAME=]DIR",
	.summary = "Show a task a folder, read-only, with no restart",
	.details = "It appears as /shares/NAME, and is kept across 'vmrun resume'. NAME is the\n"
		   "folder's own unless given.\n",
	.options = (const struct option[]){ OPTION_SETTING("share-home"), { 0 } },
	.min_operands = 2,
	.max_operands = 2,
	.run = add_share,
};

const struct command unshare_command = {
	.name = "unshare",
	.operands = "TASK SHARE",
	.summary = "Take a shared folder away from a task",
	.details = "SHARE is its name under /shares. Files that are open there can be read no\n"
		   "further. What the guest has read already, it keeps.\n",
	.min_operands = 2,
	.max_operands = 2,
	.run = remove_share,
};
