#include "vmrun/launch/start.h"

#include <stdio.h>
#include <unistd.h>

#include "common/text/say.h"
#include "vmrun/launch/follow.h"
#include "vmrun/terminal/tty.h"

void start_prepare(const struct invocation *call, struct task *task, struct launch *launch)
{
	if (isatty(STDERR_FILENO))
		say("starting task %s", task->name);
	launch->places = &call->places;
	launch->task = task;
	/* Detached, our output is only the name, which a script may well be taking. */
	launch->terminal = option_given(call, "detach") ? tty_has_input() : tty_is_interactive();
}

int start_carry_on(const struct invocation *call, struct launch *launch, struct err *err)
{
	if (option_given(call, "detach")) {
		puts(launch->task->name);
		return 0;
	}
	return follow_session(&launch->control, launch->task->name,
			      launch->terminal ? SESSION_ON_TERMINAL : SESSION_ON_PIPES, err);
}
