#include <signal.h>

#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/state/store/shortage.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/launch/run_request.h"
#include "vmrun/task/terminal/session.h"
#include "vmrun/task/terminal/tty.h"

#define START_TIMEOUT_MS 120000
#define ANSWER_TIMEOUT_MS 5000
#define STATUS_KILLED (128 + SIGKILL)

static int relay(int stream, const struct msg *request, bool terminal, struct err *err)
{
	enum session_mode mode = terminal ? SESSION_TIED_TO_TERMINAL : SESSION_ON_PIPES;
	struct session_end end;

	if (channel_call(stream, request, NULL, START_TIMEOUT_MS, err) < 0 ||
	    session_relay(stream, mode, &end, err) < 0)
		return -1;
	if (end.kind == SESSION_INTERRUPTED) {
		msg_expect(&end.last, SESSION_EXIT, err);
		msg_free(&end.last);
		return -1;
	}
	return end.status;
}

static void explain_failure(struct control *control, struct task *task, int status)
{
	AUTO(msg_free) struct msg answer = { 0 };
	struct err ignored;
	AUTO_FD int guest = control_open_guest(control, &ignored);

	if (guest < 0 || channel_call(guest, &(struct msg){ .type = GUEST_SHORTAGES }, &answer,
				      ANSWER_TIMEOUT_MS, &ignored) < 0)
		return;
	shortage_note(task, &answer);
	/* Memory may have run out long before this command. */
	task->out_of_memory &= status == STATUS_KILLED;
	shortage_say(task);
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(msg_free) struct msg request = { .type = GUEST_RUN };
	AUTO(task_free) struct task task = { 0 };
	bool terminal = tty_is_interactive();
	AUTO_FD int stream = -1;
	int status;

	if (queue_await(&call->places, name, err) < 0 ||
	    control_connect(&call->places, name, &control, err) < 0 ||
	    task_read(call->places.state, name, &task, err) < 0)
		return -1;
	msg_add_u64(&request, "root", option_given(call, "root"));
	if (option_given(call, "cwd"))
		msg_add(&request, "dir", option_value(call, "cwd"));
	run_request_fill(&request, &task, &call->guest_command, terminal);
	stream = control_open_guest(&control, err);
	if (stream < 0)
		return -1;
	status = relay(stream, &request, terminal, err);
	if (status > 0)
		explain_failure(&control, &task, status);
	return status < 0 && err->code == EPIPE ? control_explain(&control, err) : status;
}

static const struct option options[] = {
	{ "cwd", "DIR", "Run it in DIR: absolute, or from the clone's top", 0 },
	{ "root", NULL, "Run it as root", 0 },
	{ 0 },
};

const struct command exec_command = {
	.name = "exec",
	.operands = "TASK [-- CMD...]",
	.summary = "Run another command, or a shell, in a running task",
	.details = "CMD starts in the folder that the task's own command did.\n"
		   "There is no detach key: if vmrun goes, CMD gets SIGHUP. Nothing is logged.\n"
		   "The exit status is CMD's, or 125 if vmrun itself fails.\n",
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.takes_command = true,
	.passes_status_on = true,
	.wants_live_task = true,
	.run = run,
};
