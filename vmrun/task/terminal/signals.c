#include "vmrun/task/terminal/signals.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"

int signals_catch(struct signals *signals, bool resizes, struct err *err)
{
	static const int fatal[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };
	sigset_t set;

	sigemptyset(&set);
	if (resizes)
		sigaddset(&set, SIGWINCH);
	for (size_t i = 0; i < ARRAY_LEN(fatal); i++) {
		struct sigaction now;

		/* What we were told to ignore, as by nohup, stays ignored. */
		if (sigaction(fatal[i], NULL, &now) == 0 && now.sa_handler != SIG_IGN)
			sigaddset(&set, fatal[i]);
	}
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return err_sys(err, "cannot catch signals");
	sigprocmask(SIG_BLOCK, &set, &signals->old_mask);
	return 0;
}

bool signals_interrupted(const struct signals *signals)
{
	struct pollfd watch = { .fd = signals->fd, .events = POLLIN };

	return signals->fd >= 0 && poll(&watch, 1, 0) > 0;
}

int signals_take(const struct signals *signals)
{
	struct signalfd_siginfo info;

	return read(signals->fd, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

void signals_release(struct signals *signals)
{
	if (signals->fd >= 0)
		sigprocmask(SIG_SETMASK, &signals->old_mask, NULL);
	close_fd(&signals->fd);
}
