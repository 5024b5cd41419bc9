#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/launch/amend.h"

const struct command deny_command = {
	.name = "deny",
	.operands = "TASK HOST[:PORT]...",
	.summary = "Stop a task from reaching a host, and end its connections there",
	.details =
		"HOST is a name, *.DOMAIN, an address, @apt or @npm. With no PORT, every port is\n"
		"denied. Of the rules that match a destination, the latest decides.\n"
		"Rules do not govern a secret's upstream: stop the task to end the use of a key.\n",
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.run = amend_deny,
};
