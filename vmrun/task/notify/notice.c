#include "vmrun/task/notify/notice.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/spawn.h"

static volatile sig_atomic_t group;

static int lead_group(void *unused, struct err *err)
{
	(void)unused;
	return setpgid(0, 0) < 0 ? err_sys(err, "cannot start a process group") : 0;
}

static void on_alarm(int number)
{
	(void)number;
	kill(-group, SIGKILL);
}

static void run(const char *const *command, const char *task, const char *what, unsigned timeout_s)
{
	AUTO(strv_free) struct strv argv = { 0 };
	struct err ignored;

	strv_extend(&argv, command);
	strv_push_owned(&argv, xasprintf("task %s %s", task, what));
	/* So that what the command leaves in the background is ours to wait for, too. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	group = spawn_start(&(struct spawn){ .argv = strv_array(&argv), .prepare = lead_group },
			    &ignored);
	if (group < 0)
		return;
	signal(SIGALRM, on_alarm);
	alarm(timeout_s);
	while (waitpid(-group, NULL, 0) > 0 || errno == EINTR)
		;
	alarm(0);
}

void notice_give(const char *const *command, const char *task, const char *what, unsigned timeout_s)
{
	sigset_t dismissal;

	sigemptyset(&dismissal);
	sigaddset(&dismissal, SIGTERM);
	sigprocmask(SIG_BLOCK, &dismissal, NULL);
	run(command, task, what, timeout_s);
	sigprocmask(SIG_UNBLOCK, &dismissal, NULL);
}
