#include "common/base/cleanup.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/report/log_printer.h"
#include "vmrun/state/store/result.h"
#include "vmrun/task/client/control.h"

static int print_log(const struct invocation *call, const struct task *task, int until_fd,
		     struct err *err)
{
	bool raw = option_given(call, "raw");
	int whole;

	if (option_given(call, "events"))
		return log_print(task, VM_EVENT_LOG, LOG_OF_EVENTS, raw, until_fd, err);
	if (option_given(call, "console"))
		return log_print(task, VM_CONSOLE_LOG, LOG_OF_BYTES, raw, until_fd, err);
	whole = log_print(task, TASK_OUTPUT_LOG, LOG_OF_OUTPUT, raw, until_fd, err);
	if (whole > 0 && (!task_is_live(task) || until_fd >= 0))
		result_note_seen(call->places.state, task->name, RESULT_OUTPUT);
	return whole;
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(task_free) struct task task = { 0 };

	if (option_given(call, "events") && option_given(call, "console")) {
		err_set(err, "--events and --console are different logs");
		err_hint(err, "Ask for one at a time.");
		return COMMAND_MISUSED;
	}
	if (task_read(call->places.state, name, &task, err) < 0)
		return -1;
	/* The supervisor sends nothing here, so the connection becomes readable when it ends. */
	if (option_given(call, "follow") &&
	    control_connect(&call->places, name, &control, err) < 0 && err->code != ESRCH)
		return -1;
	return print_log(call, &task, control.fd, err) < 0 ? -1 : 0;
}

static const struct option options[] = {
	{ "follow", NULL, "Go on printing until the task ends", 'f' },
	{ "events", NULL, "Print the audit log instead, as JSON Lines", 0 },
	{ "console", NULL, "Print the guest kernel's console instead", 0 },
	{ "raw", NULL, "Print the exact bytes, which can take over a terminal", 0 },
	{ 0 },
};

const struct command logs_command = {
	.name = "logs",
	.operands = "TASK",
	.summary = "Print what a task's command wrote",
	.details =
		"Its standard output and error go to ours. Wherever those lead, only text and the\n"
		"escape sequences that draw are let through.\n",
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
