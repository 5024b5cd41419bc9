#include "vmrun/cli/args/action.h"

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"

/*
 * The command's parser accepts the options of all its actions, so check them against this action.
 */
static int check_words(const struct command *action, const struct invocation *call, struct err *err)
{
	const struct command *command = call->command;
	size_t count = call->operands.len - 1;
	const struct option *option;

	FOR_EACH_OPTION(option, command) {
		AUTO_FREE char *word = xasprintf("--%s", option->name);

		if (option_given(call, option->name) && !command_find_option(action, word))
			return err_set(err, "'%s %s' has no option %s", command->name, action->name,
				       word);
	}
	if (count < action->min_operands || count > action->max_operands)
		return err_set(err, "too %s arguments for '%s %s'",
			       count < action->min_operands ? "few" : "many", command->name,
			       action->name);
	return 0;
}

static void add_usage(const struct command *command, const struct command *action, struct err *err)
{
	AUTO(buf_free) struct buf usage = { 0 };
	const struct option *option;

	FOR_EACH_OPTION(option, action)
		buf_printf(&usage, " [--%s%s%s]", option->name, option->value ? " " : "",
			   option->value ?: "");
	if (action->operands)
		buf_printf(&usage, " %s", action->operands);
	err_add_line(err, "Usage: vmrun %s %s%s", command->name, action->name, buf_str(&usage));
}

int action_run(const struct invocation *call, struct err *err)
{
	const struct command *command = call->command;
	const struct command *action = command_find(command->actions, call->operands.items[0], err);

	if (!action) {
		err_prepend(err, "%s", command->name);
		err_add_line(err, "Usage: vmrun %s %s", command->name, command->operands);
	} else if (check_words(action, call, err) < 0) {
		add_usage(command, action, err);
	} else {
		return action->run(call, err);
	}
	return COMMAND_MISUSED;
}
