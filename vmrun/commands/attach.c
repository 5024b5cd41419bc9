#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "vmrun/commands/commands.h"
#include "vmrun/launch/follow.h"
#include "vmrun/terminal/tty.h"

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(msg_free) struct msg reply = { 0 };
	enum session_mode mode = SESSION_WATCH_ONLY;

	if (control_connect(&call->places, name, &control, err) < 0 ||
	    control_call(&control, &(struct msg){ .type = CONTROL_ATTACH }, &reply, err) < 0)
		return -1;
	if (msg_get_u64(&reply, "terminal", 0) && tty_is_interactive())
		mode = SESSION_ON_TERMINAL;
	return follow_session(&control, name, mode, err) < 0 ? -1 : 0;
}

const struct command attach_command = {
	.name = "attach",
	.operands = "TASK",
	.summary = "Return to a running task's terminal",
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
