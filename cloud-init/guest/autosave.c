#include "cloud-init/guest/autosave.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/fanotify.h>
#include <sys/file.h>
#include <sys/resource.h>

#include "cloud-init/guest/layout.h"
#include "cloud-init/guest/pidfd.h"
#include "cloud-init/guest/saving.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"

#define RUNNING_LOCK RUN_DIR "/autosave"
#define NICENESS 10
#define URGENCY_POLL_MS 100

#define WRITES                                                                                     \
	(FAN_MODIFY | FAN_CLOSE_WRITE | FAN_ATTRIB | FAN_CREATE | FAN_DELETE | FAN_MOVE | FAN_ONDIR)

/*
 * Returns a descriptor that becomes readable at the next write to the disk, or -1 if the kernel
 * cannot tell. A save's own writes count, so the last change is followed by one idle save.
 */
static int watch_disk(void)
{
	AUTO_FD int fd = fanotify_init(FAN_CLASS_NOTIF | FAN_REPORT_FID | FAN_CLOEXEC, O_RDONLY);

	if (fd < 0 ||
	    fanotify_mark(fd, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, WRITES, AT_FDCWD, "/") < 0)
		return -1;
	return take_fd(&fd);
}

/* In a process of its own, which is killed when a GUEST_SAVE wants its turn. */
static bool save_once(void)
{
	AUTO_FD int ended = -1;
	struct err ignored;
	pid_t pid;

	if (saving_is_urgent())
		return false;
	pid = fork();
	if (pid == 0) {
		/* In a new session quiesce() ends it too, rather than its gits one by one. */
		setsid();
		setpriority(PRIO_PROCESS, 0, NICENESS);
		_exit(saving_save_idly(&ignored) < 0);
	}
	if (pid < 0)
		return false;
	ended = pidfd_of(pid);
	while (ended >= 0 && clock_wait_fd(ended, POLLIN, clock_deadline(URGENCY_POLL_MS)) < 0)
		if (saving_is_urgent())
			kill(pid, SIGKILL);
	return spawn_wait(pid, &ignored) == 0;
}

static _Noreturn void save_for_ever(int interval_ms)
{
	poll(NULL, 0, interval_ms);
	for (;;) {
		/* Watching starts before the save, so that no write falls between the two. */
		AUTO_FD int written = watch_disk();
		int64_t due;

		if (!save_once())
			close_fd(&written);
		due = clock_deadline(interval_ms);
		if (written >= 0)
			clock_wait_fd(written, POLLIN, clock_deadline(NO_TIMEOUT));
		/* One write is all that we need to know of, and each further one would cost. */
		close_fd(&written);
		poll(NULL, 0, clock_left_ms(due));
	}
}

int autosave_start(int interval_ms, int sock, struct err *err)
{
	AUTO_FD int running = file_lock(RUNNING_LOCK, LOCK_EX, 0, err);
	pid_t pid;

	if (running < 0)
		return err->code == EWOULDBLOCK ? 0 : -1;
	pid = fork();
	if (pid == 0) {
		close(sock);
		save_for_ever(interval_ms);
	}
	return pid < 0 ? err_sys(err, "cannot start saving") : 0;
}
