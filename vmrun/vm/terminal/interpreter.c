#include "vmrun/vm/terminal/interpreter.h"

#include <signal.h>
#include <sys/wait.h>

#include "common/base/cleanup.h"
#include "common/os/pidfd.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/wire/channel.h"

/* vmrun-terminal must survive Ctrl-C, since it is then asked how to reset the terminal. */
static int leave_terminal(void *context, struct err *err)
{
	(void)context;
	return setsid() < 0 ? err_sys(err, "cannot start a session") : 0;
}

static int start(struct interpreter *interpreter, struct err *err)
{
	AUTO_FREE char *program = program_libexec(TERMINAL_PROGRAM, err);
	AUTO(msg_free) struct msg request = { .type = TERMINAL_OPEN };
	AUTO_FD int ours = -1;
	AUTO_FD int theirs = -1;
	pid_t pid;

	if (!program || channel_pair(&ours, &theirs, err) < 0)
		return -1;
	pid = spawn_start(&(struct spawn){ .argv = ARGV(program),
					   .clear_env = true,
					   .fds = { theirs, SPAWN_NULL, SPAWN_NULL },
					   .fd_count = 3,
					   .prepare = leave_terminal },
			  err);
	if (pid < 0)
		return -1;
	close_fd(&theirs);
	/* A pidfd, since a supervisor reaps every child and the pid could then be reused. */
	interpreter->process = pidfd_of(pid);
	if (interpreter->process < 0)
		return err_sys(err, "cannot watch " TERMINAL_PROGRAM);
	interpreter->link = take_fd(&ours);
	interpreter->state = INTERPRETER_RUNNING;
	msg_add_u64(&request, "interactive", interpreter->interactive);
	msg_add_u64(&request, "ascii_only", interpreter->ascii_only);
	return channel_call(interpreter->link, &request, NULL, INTERPRETER_TIMEOUT_MS, err);
}

int interpreter_ask(struct interpreter *interpreter, const struct msg *request, struct buf *out,
		    struct err *err)
{
	AUTO(msg_free) struct msg reply = { 0 };

	if (interpreter->state == INTERPRETER_GONE)
		return err_set(err, TERMINAL_PROGRAM " has ended");
	if ((interpreter->state == INTERPRETER_UNUSED && start(interpreter, err) < 0) ||
	    channel_call(interpreter->link, request, &reply, INTERPRETER_TIMEOUT_MS, err) < 0) {
		interpreter_stop(interpreter);
		/* Callers would take EPIPE to mean that the task's stream has closed. */
		err->code = 0;
		return err_wrap(err, TERMINAL_PROGRAM " cannot read the task's output");
	}
	if (out)
		buf_append(out, reply.body.data, reply.body.len);
	return 0;
}

void interpreter_stop(struct interpreter *interpreter)
{
	siginfo_t ended;

	if (interpreter->state == INTERPRETER_RUNNING) {
		pidfd_kill(interpreter->process);
		TEMP_FAILURE_RETRY(waitid(P_PIDFD, interpreter->process, &ended, WEXITED));
		close_fd(&interpreter->process);
		close_fd(&interpreter->link);
	}
	interpreter->state = INTERPRETER_GONE;
}
