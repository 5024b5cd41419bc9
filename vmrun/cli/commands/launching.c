#include "vmrun/cli/commands/launching.h"

#include <stdio.h>
#include <unistd.h>

#include "common/text/say.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/launch/follow.h"
#include "vmrun/task/terminal/tty.h"

void start_prepare(const struct invocation *call, struct task *task, struct launch *launch)
{
	if (isatty(STDERR_FILENO))
		say("starting task %s", task->name);
	launch->places = &call->places;
	launch->task = task;
	/* Detached, our output is only the name, which a script may well be taking. */
	launch->terminal = option_given(call, "detach") ? tty_has_input() : tty_is_interactive();
}

static void finish_removal(const struct launch *launch, bool shown_all)
{
	const char *state_dir = launch->places->state;
	const char *name = launch->task->name;
	struct err err;

	if (removal_finish(state_dir, name, RESULT_STATUS | (shown_all ? RESULT_OUTPUT : 0), &err) <
	    0)
		say("warning: %s", err.text);
}

int start_carry_on(const struct invocation *call, struct launch *launch, struct err *err)
{
	bool shown_all = false;
	int status;

	if (option_given(call, "detach")) {
		puts(launch->task->name);
		return 0;
	}
	status = follow_session(&launch->control, launch->task->name,
				launch->terminal ? SESSION_ON_TERMINAL : SESSION_ON_PIPES,
				&shown_all, err);
	if (msg_get_u64(&launch->control.ended, "discarded", 0))
		finish_removal(launch, shown_all);
	return status;
}
