#include "vmrun/task/fork/fork.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/launch/away/away.h"
#include "vmrun/task/terminal/detach_key.h"

/* Reads the original, and makes of it a task that has a free name. */
static int describe(const struct invocation *call, struct task *task, struct err *err)
{
	const char *state_dir = call->places.state;
	const char *given = option_value(call, "name");
	AUTO_FREE char *name = NULL;

	if (task_read(state_dir, call->operands.items[0], task, err) < 0 ||
	    (!task_is_live(task) && task_check_disk(task, err) < 0))
		return -1;
	name = given ? xstrdup(given) : configure_default_name(task->name);
	if (task_check_name(name, err) < 0 || away_free_name(&call->places, name, err) < 0 ||
	    removal_free_name(state_dir, name, err) < 0 ||
	    task_check_name_free(state_dir, name, err) < 0)
		return -1;
	fork_describe(task, name);
	return 0;
}

static int run(const struct invocation *call, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO(preset_free) struct preset preset = { 0 };
	AUTO(launch_free) struct launch launch = { .control = CONTROL_INIT };
	struct command_choice choice;

	if (launching_read_command(call, &choice, err) < 0)
		return COMMAND_MISUSED;
	/* All that can be refused comes before the original is touched. */
	if (describe(call, &task, err) < 0 ||
	    configure_again(&(struct settings){ 0 }, &task, err) < 0 ||
	    launching_prepare_again(call, &choice, &preset, &task, &launch, err) < 0 ||
	    launch_fork(&launch, err) < 0)
		return -1;
	return launching_follow(call, &launch, err);
}

static const struct option options[] = {
	{ "name", "NAME", "Call the new task this, instead of after TASK", 0 },
	OPTIONS_LAUNCH,
	{ 0 },
};

const struct command fork_command = {
	.name = "fork",
	.operands = "TASK [-- CMD...]",
	.summary = "Start a new task on a copy of a task's disk",
	.details =
		"TASK may be running; its writes then wait for a moment. The copy has its files,\n"
		"branches, shares, rules and other settings, but none of its processes, and\n"
		"outlives it. CMD and prompts are as for 'vmrun resume'.\n" DETACH_KEY_HELP,
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.takes_command = true,
	.passes_status_on = true,
	.run = run,
};
