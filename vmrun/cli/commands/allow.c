#include "common/base/cleanup.h"
#include "common/net/rule.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/launch/change_policy.h"

static int change_rules(const struct invocation *call, bool allows, struct err *err)
{
	AUTO(net_rules_free) struct net_rules rules = { 0 };

	for (size_t i = 1; i < call->operands.len; i++) {
		AUTO_FREE char *rule = rule_normalise(call->operands.items[i], err);

		if (!rule || net_rules_add(&rules, rule, allows, err) < 0)
			return COMMAND_MISUSED;
	}
	return change_policy_rules(&call->places, call->operands.items[0], &rules, err);
}

static int allow(const struct invocation *call, struct err *err)
{
	return change_rules(call, true, err);
}

static int deny(const struct invocation *call, struct err *err)
{
	return change_rules(call, false, err);
}

const struct command allow_command = {
	.name = "allow",
	.operands = "TASK HOST[:PORT]...",
	.summary = "Let a task reach a host, with no restart",
	.details =
		"HOST is a name, *.DOMAIN, an address, @apt or @npm. With no PORT, ports 80 and\n"
		"443 are allowed. The rule is kept across 'vmrun resume'.\n",
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.run = allow,
};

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
	.run = deny,
};
