#include "images/guest/save/autosave.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/fanotify.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "images/guest/clone/git.h"
#include "images/guest/layout.h"
#include "images/guest/save/guest_save.h"

#define RUNNING_LOCK RUN_DIR "/autosave"
#define EVENTS_CHUNK 4096
#define NICENESS 10
#define URGENCY_POLL_MS 100

#define WRITES                                                                                     \
	(FAN_MODIFY | FAN_CLOSE_WRITE | FAN_ATTRIB | FAN_CREATE | FAN_DELETE | FAN_MOVE | FAN_ONDIR)

/* Returns a descriptor that reports writes to the disk, or -1 if the kernel cannot. */
static int watch_disk(void)
{
	AUTO_FD int fd = fanotify_init(FAN_CLASS_NOTIF | FAN_REPORT_FID | FAN_CLOEXEC, O_RDONLY);

	if (fd < 0 ||
	    fanotify_mark(fd, FAN_MARK_ADD | FAN_MARK_FILESYSTEM, WRITES, AT_FDCWD, "/") < 0)
		return -1;
	return take_fd(&fd);
}

/* Saves in a child process, which is killed if a GUEST_SAVE is waiting for the lock. */
static bool save_once(struct git_pids *git_pids)
{
	struct err ignored;
	pid_t pid;

	if (guest_save_is_urgent())
		return false;
	pid = fork();
	if (pid == 0) {
		/* A new session, so that quiesce() ends this process and not only its gits. */
		setsid();
		*git_pids = (struct git_pids){ .len = 1, .pids = { getpid() } };
		git_record_pids(git_pids);
		setpriority(PRIO_PROCESS, 0, NICENESS);
		_exit(guest_save_in_background(&ignored) < 0);
	}
	if (pid < 0)
		return false;
	while (spawn_poll(pid, -1, clock_deadline(URGENCY_POLL_MS)) == 0)
		if (guest_save_is_urgent())
			kill(pid, SIGKILL);
	return spawn_wait(pid, &ignored) == 0;
}

static bool is_listed(const struct git_pids *git_pids, pid_t pid)
{
	for (size_t i = 0; i < git_pids->len; i++)
		if (git_pids->pids[i] == pid)
			return true;
	return false;
}

/* A save's own writes are no reason for another. An event for lost events has no pid. */
static void await_foreign_write(int watch, const struct git_pids *ours)
{
	struct fanotify_event_metadata event;
	char events[EVENTS_CHUNK];
	ssize_t len;

	while ((len = read(watch, events, sizeof(events))) > 0) {
		for (ssize_t at = 0; at < len; at += event.event_len) {
			memcpy(&event, events + at, sizeof(event));
			if (!is_listed(ours, event.pid))
				return;
		}
	}
}

static _Noreturn void save_for_ever(int interval_ms, struct git_pids *git_pids)
{
	poll(NULL, 0, interval_ms);
	for (;;) {
		/* Watching starts before the save, so that no write falls between the two. */
		int watch = watch_disk();
		bool saved = save_once(git_pids);
		int64_t due = clock_deadline(interval_ms);

		if (saved && watch >= 0)
			await_foreign_write(watch, git_pids);
		/* One write is all that we need to know of, and each further one would cost. */
		close_fd(&watch);
		poll(NULL, 0, clock_left_ms(due));
	}
}

int autosave_start(int interval_ms, int sock, struct err *err)
{
	AUTO_FD int running = file_lock(RUNNING_LOCK, LOCK_EX, 0, err);
	struct git_pids *git_pids;
	pid_t pid;

	if (running < 0)
		return err->code == EWOULDBLOCK ? 0 : -1;
	git_pids = mmap(NULL, sizeof(*git_pids), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			-1, 0);
	pid = git_pids == MAP_FAILED ? -1 : fork();
	if (pid == 0) {
		close(sock);
		save_for_ever(interval_ms, git_pids);
	}
	return pid < 0 ? err_sys(err, "cannot start saving") : 0;
}
