#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/commands/launching.h"
#include "vmrun/task/launch/run_request.h"
#include "vmrun/task/launch/shares.h"
#include "vmrun/task/terminal/detach_key.h"
#include "vmrun/vm/host/qemu.h"

/* With a command of the user's own, the preset is needed only for the secrets that it defines. */
static int read_preset(const struct invocation *call, const struct task *task, struct preset *out,
		       struct err *err)
{
	if (!task->agent || (call->guest_command.len > 0 && task->secrets.len == 0))
		return 0;
	return preset_read(&call->places, task->agent, out, err);
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	const struct msg every_boot = { .type = GUEST_USER_DATA };
	AUTO(task_free) struct task task = { 0 };
	AUTO(preset_free) struct preset preset = { 0 };
	AUTO(launch_free) struct launch launch = { .control = CONTROL_INIT };
	AUTO_FD int lock = -1;
	struct command_choice choice;

	if (launching_read_command(call, &choice, err) < 0)
		return COMMAND_MISUSED;
	lock = task_own(call->places.state, name, 0, &task, err);
	if (lock < 0 || task_check_disk(&task, err) < 0 ||
	    launching_adjust_limits(call, &task, err) < 0 ||
	    run_request_check_env(&task.env, err) < 0 || qemu_check(err) < 0 ||
	    configure_accel(option_value(call, "accel") ?: vm_accel_name(&task.vm), &task, err) < 0)
		return -1;
	/* Running the first command or prompt again could redo or undo its work, so we never do. */
	if (read_preset(call, &task, &preset, err) < 0 ||
	    preset_choose_command(&choice, &preset, &task.command, err) < 0 ||
	    network_access_prepare(&call->places, &task, &preset, &launch.secrets, err) < 0)
		return -1;
	task.discard_at_end = false;
	shares_drop_missing(&task.shares);

	launch.user_data = task.has_user_data ? &every_boot : NULL;
	launching_prepare(call, &task, &launch);
	if (launch_again(&launch, lock, err) < 0)
		return -1;
	close_fd(&lock);
	return launching_follow(call, &launch, err);
}

const struct command resume_command = {
	.name = "resume",
	.operands = "TASK [-- CMD...]",
	.summary = "Boot a task's disk again and run a command, its agent or a shell",
	.details =
		"It keeps its shares, rules, variables, limits, size, accelerator and time-out.\n"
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
