#include "vmrun/state/store/watchers.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"

#define LOCK_FILE "watchers.lock"
/* Longer than two runs of a `notify` command that hangs, which is all that can be left to do. */
#define DISMISS_TIMEOUT_MS 25000

int watchers_join(const struct task *task, struct err *err)
{
	AUTO_FREE char *path = task_path(task, LOCK_FILE);

	return file_lock(path, LOCK_SH, DISMISS_TIMEOUT_MS, err);
}

bool watchers_are_dismissed(int membership)
{
	struct stat st;

	return fstat(membership, &st) < 0 || st.st_nlink == 0;
}

void watchers_dismiss(const struct task *task)
{
	AUTO_FREE char *path = task_path(task, LOCK_FILE);
	AUTO_FD int fd = open(path, O_RDWR | O_CLOEXEC);

	if (fd >= 0 && unlink(path) == 0)
		fd_lock(fd, LOCK_EX, DISMISS_TIMEOUT_MS);
}
