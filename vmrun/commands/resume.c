#include "common/base/cleanup.h"
#include "vmrun/commands/commands.h"
#include "vmrun/host/qemu.h"
#include "vmrun/launch/run_request.h"
#include "vmrun/launch/settings.h"
#include "vmrun/launch/shares.h"
#include "vmrun/launch/start.h"
#include "vmrun/terminal/keys.h"

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(task_free) struct task task = { 0 };
	AUTO(launch_free) struct launch launch = { .control = CONTROL_INIT };
	AUTO_FD int lock = task_own(call->places.state, name, 0, &task, err);

	if (lock < 0 || task_check_disk(&task, err) < 0 ||
	    run_request_check_env(&task.env, err) < 0 || qemu_check(err) < 0 ||
	    settings_choose_accel(option_value(call, "accel") ?: task_accel_name(&task), &task,
				  err) < 0)
		return -1;
	/* Running the first command again could redo or undo its work, so it is not the default. */
	strv_free(&task.command);
	strv_extend(&task.command, strv_array(&call->guest_command));
	task.discard_at_end = false;
	shares_drop_missing(&task.shares);

	launch = start_prepare(call, &task);
	if (launch_again(&launch, lock, err) < 0)
		return -1;
	close_fd(&lock);
	return start_carry_on(call, &launch, err);
}

const struct command resume_command = {
	.name = "resume",
	.operands = "TASK [-- CMD...]",
	.summary = "Boot a task's disk again and run a command, or a shell",
	.details = "The task keeps its shares, rules, variables, size, accelerator and time-out.\n"
		   "The keys of its secrets are read again.\n" KEYS_DETACH_HELP,
	.options = (const struct option[]){ OPTION_DETACH, OPTION_ACCEL, { 0 } },
	.min_operands = 1,
	.max_operands = 1,
	.takes_command = true,
	.passes_status_on = true,
	.run = run,
};
