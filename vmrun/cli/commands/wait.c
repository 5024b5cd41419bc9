#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/link/link.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/state/store/result.h"
#include "vmrun/state/store/shortage.h"
#include "vmrun/task/client/first.h"
#include "vmrun/task/client/leave.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/launch/follow.h"

static int status_of_ended(const struct places *places, const char *name, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, name, &task, err) == 0 && task.discarded_there)
		leave_if_over(places, name);
	if (task_read(places->state, name, &task, err) < 0)
		return -1;
	shortage_say(&task);
	if (prompts_check_delivered(&task, err) < 0)
		say("%s", err->text);
	if (task.state == TASK_CRASHED)
		return follow_crashed(name, task.error ?: "the reason was not recorded", err);
	if (task.unsaved && task.save_error)
		return follow_save_failed(name, task.save_error, err);
	if (task.state == TASK_DISCARDED)
		follow_say_left_behind(name, task.left_behind);
	if (task.exit_code == NO_EXIT_CODE)
		return err_set(err, "the command of task %s left no exit status", name);
	return task.exit_code;
}

static int await_status(const struct invocation *call, const char *name, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;

	for (int opened = control_connect(&call->places, name, &control, err); opened == 0;
	     opened = control_reconnect(&control, err)) {
		int status;

		control_await_ending(&control);
		status = follow_to_end(&control, name, err);
		if (status >= 0 || err->code != LINK_UNREACHABLE)
			return status;
	}
	return err->code == ESRCH ? status_of_ended(&call->places, name, err) : -1;
}

static int await_any(const struct invocation *call, struct err *err)
{
	const char *first = first_await(&call->places, &call->operands, err);

	if (!first)
		return -1;
	puts(first);
	return 0;
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	int status;

	for (size_t i = 0; i < call->operands.len; i++)
		if (queue_renew_courier(&call->places, call->operands.items[i], err) < 0)
			return -1;
	if (option_given(call, "any"))
		return await_any(call, err);
	if (call->operands.len > 1) {
		err_set(err, "'wait' takes one task");
		return err_hint(err,
				"Wait for the first of several with: vmrun wait --any TASK...");
	}
	status = await_status(call, name, err);
	result_note_seen(call->places.state, name, RESULT_STATUS);
	return status;
}

const struct command wait_command = {
	.name = "wait",
	.operands = "TASK...",
	.summary = "Wait for a task to end, and exit with its command's status",
	.details = "A task ends once its agent has had every message that was queued for it.\n"
		   "With --any it takes several tasks, and exits with 0.\n",
	.options =
		(const struct option[]){
			{ "any", NULL, "Print the first that ends or needs you", 0 }, { 0 } },
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.passes_status_on = true,
	.wants_live_task = true,
	.run = run,
};
