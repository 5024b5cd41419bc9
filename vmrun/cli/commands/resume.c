#include "common/base/cleanup.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/terminal/detach_key.h"

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(settings_free) struct settings options = { 0 };
	AUTO(task_free) struct task task = { 0 };
	AUTO(preset_free) struct preset preset = { 0 };
	AUTO(launch_free) struct launch launch = { .control = CONTROL_INIT, .settings = &options };
	AUTO_FD int lock = -1;
	struct command_choice choice;

	if (launching_read_command(call, &choice, err) < 0)
		return COMMAND_MISUSED;
	if (launching_add_options(call, &options, err) < 0)
		return -1;
	queue_refresh(&call->places, name);
	lock = task_own(call->places.state, name, 0, &task, err);
	if (lock < 0 || task_check_disk(&task, err) < 0 ||
	    launching_adjust_limits(call, &task, err) < 0 ||
	    configure_again(&options, &task, err) < 0)
		return -1;
	if (launching_prepare_again(call, &choice, &preset, &task, &launch, err) < 0 ||
	    launch_again(&launch, lock, err) < 0)
		return -1;
	close_fd(&lock);
	return launching_follow(call, &launch, err);
}

const struct command resume_command = {
	.name = "resume",
	.operands = "TASK [-- CMD...]",
	.summary = "Boot a task's disk again and run a command, its agent or a shell",
	.details =
		"It keeps its settings, with what these options change. Its disk can only grow.\n"
		"The keys of its secrets are read again. With no CMD and no new prompt, its agent\n"
		"starts interactively; the first prompt is never repeated.\n" DETACH_KEY_HELP,
	.options = (const struct option[]){ OPTIONS_LAUNCH, { 0 } },
	.settings = SETTING_IN_RESUME,
	.min_operands = 1,
	.max_operands = 1,
	.takes_command = true,
	.passes_status_on = true,
	.run = run,
};
