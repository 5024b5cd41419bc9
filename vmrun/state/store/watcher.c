#include "vmrun/state/store/watcher.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"

/*
 * It has two locks. The flock() is inherited, so it is held before the watcher runs. The watcher
 * adds a record lock, for which the kernel names the process.
 */
#define LOCK_FILE "watcher.lock"
#define FINISH_TIMEOUT_MS 2000
#define EXIT_TIMEOUT_MS 500

int watcher_make_post(const struct task *task, struct err *err)
{
	AUTO_FREE char *path = task_path(task, LOCK_FILE);

	watcher_dismiss(task);
	return file_lock(path, LOCK_EX, 0, err);
}

bool watcher_take_post(int post)
{
	struct stat st;

	fcntl(post, F_SETLK, &(struct flock){ .l_type = F_WRLCK });
	return fstat(post, &st) == 0 && st.st_nlink > 0;
}

void watcher_dismiss(const struct task *task)
{
	AUTO_FREE char *path = task_path(task, LOCK_FILE);
	AUTO_FD int post = open(path, O_RDWR | O_CLOEXEC);
	struct flock holder = { .l_type = F_WRLCK };

	if (post < 0)
		return;
	fd_lock(post, LOCK_EX, FINISH_TIMEOUT_MS);
	unlink(path);
	if (fcntl(post, F_GETLK, &holder) == 0 && holder.l_type != F_UNLCK && holder.l_pid > 0 &&
	    kill(holder.l_pid, SIGTERM) == 0)
		fd_lock(post, LOCK_EX, EXIT_TIMEOUT_MS);
}
