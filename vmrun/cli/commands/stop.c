#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/report/summary.h"
#include "vmrun/task/launch/follow.h"

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(task_free) struct task task = { 0 };

	control.is_watched = true;
	if (control_connect(&call->places, name, &control, err) == 0)
		return follow_stop(&control, name, err) < 0 ? -1
							    : follow_check_end(&control, name, err);
	if (err->code != ESRCH)
		return -1;
	say("task %s is not running", name);
	if (task_read(call->places.state, name, &task, err) == 0)
		summary_warn_of_unsaved(&task);
	return 0;
}

const struct command stop_command = {
	.name = "stop",
	.operands = "TASK",
	.summary = "End a task's command, save its work and power its VM off",
	.details = "Its processes get 5 seconds to end. The disk stays, for 'vmrun resume'.\n",
	.min_operands = 1,
	.max_operands = 1,
	.wants_live_task = true,
	.run = run,
};
