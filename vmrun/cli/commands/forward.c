#include "vmrun/task/network/forward.h"

#include <stdio.h>

#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/cli/commands/commands.h"

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(forward_close) struct forward forward = { 0 };

	if (forward_parse(call->operands.items[1], &forward, err) < 0)
		return COMMAND_MISUSED;
	if (control_connect(&call->places, name, &control, err) < 0 ||
	    forward_listen(&forward, err) < 0)
		return -1;
	printf("http://127.0.0.1:%u/\n", forward.host_port);
	fflush(stdout);
	if (forward_serve(&forward, &control, err) < 0)
		return -1;
	say("task %s has ended", name);
	return 0;
}

const struct command forward_command = {
	.name = "forward",
	.operands = "TASK [HOSTPORT:]PORT",
	.summary = "Reach a port of a running task on this machine's loopback",
	.details = "Prints the URL, and relays TCP until it is interrupted or the task ends.\n"
		   "HOSTPORT is PORT unless given; 0 picks a free one.\n",
	.min_operands = 2,
	.max_operands = 2,
	.wants_live_task = true,
	.run = run,
};
