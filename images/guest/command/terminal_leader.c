#include "images/guest/command/terminal_leader.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/os/spawn.h"

/* Returns the command's wait status. Every signal is blocked. */
static int watch_over(pid_t command)
{
	sigset_t wanted;
	siginfo_t info;
	int status;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGCHLD);
	sigaddset(&wanted, SIGHUP);
	for (;;) {
		/* The kernel tells only the leader that the terminal is gone. */
		if (sigwaitinfo(&wanted, &info) == SIGHUP && info.si_code == SI_KERNEL) {
			killpg(command, SIGHUP);
			killpg(command, SIGCONT);
		}
		if (waitpid(command, &status, WNOHANG | WUNTRACED) != command)
			continue;
		if (!WIFSTOPPED(status))
			return status;
		/* The terminal stopped it, as at Ctrl-Z, and there is no prompt at which to type
		 * fg. */
		if (WSTOPSIG(status) != SIGSTOP) {
			tcsetpgrp(STDIN_FILENO, command);
			killpg(command, SIGCONT);
		}
	}
}

static _Noreturn void lead(pid_t command)
{
	int status;

	close_range(STDIN_FILENO + 1, ~0U, 0);
	status = watch_over(command);
	tcsetpgrp(STDIN_FILENO, getpgrp());
	_exit(spawn_status(status));
}

int terminal_leader_fork(struct err *err)
{
	sigset_t all, before;
	pid_t command;

	if (setsid() < 0 || ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		return err_sys(err, "cannot take the terminal");
	/* Among them SIGTTOU, which tcsetpgrp() would raise in a background group. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	command = fork();
	if (command > 0)
		lead(command);
	if (command < 0 || setpgid(0, 0) < 0 || tcsetpgrp(STDIN_FILENO, getpgrp()) < 0)
		return err_sys(err, "cannot start the command on its terminal");
	sigprocmask(SIG_SETMASK, &before, NULL);
	return 0;
}
