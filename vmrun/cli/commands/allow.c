#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/launch/amend.h"

const struct command allow_command = {
	.name = "allow",
	.operands = "TASK HOST[:PORT]...",
	.summary = "Let a task reach a host, with no restart",
	.details =
		"HOST is a name, *.DOMAIN, an address, @apt or @npm. With no PORT, ports 80 and\n"
		"443 are allowed. The rule is kept across 'vmrun resume'.\n",
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.run = amend_allow,
};
