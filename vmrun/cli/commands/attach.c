#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/launch/follow.h"
#include "vmrun/task/terminal/detach_key.h"
#include "vmrun/task/terminal/tty.h"

static enum session_mode choose_mode(const char *name, bool task_has_terminal)
{
	if (task_has_terminal && tty_is_interactive())
		return SESSION_BACK_ON_TERMINAL;
	if (task_has_terminal)
		say("this is not a terminal, so you only see the output of %s; Ctrl-C leaves",
		    name);
	else
		say("task %s has no terminal, so you only see its output; Ctrl-C leaves", name);
	return SESSION_WATCH_ONLY;
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(msg_free) struct msg reply = { 0 };
	enum session_mode mode;

	if (queue_await(&call->places, name, err) < 0 ||
	    control_connect(&call->places, name, &control, err) < 0 ||
	    control_call(&control, &(struct msg){ .type = CONTROL_ATTACH }, &reply, err) < 0)
		return -1;
	mode = choose_mode(name, msg_get_u64(&reply, "terminal", 0));
	return follow_session(&control, name, mode, NULL, err) < 0 ? -1 : 0;
}

const struct command attach_command = {
	.name = "attach",
	.operands = "TASK",
	.summary = "Return to a running task's terminal",
	.details = "Its recent output is shown again. If it has no terminal, you can only "
		   "watch.\n" DETACH_KEY_HELP,
	.min_operands = 1,
	.max_operands = 1,
	.wants_live_task = true,
	.run = run,
};
