#include "vmrun/state/store/backing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/store/task_record.h"

static char *path_of(const char *dir, uint64_t index)
{
	return xasprintf("%s/" VM_BACKING "/%" PRIu64 ".qcow2", dir, index);
}

void backing_list(const char *dir, uint64_t count, struct strv *paths)
{
	for (uint64_t i = 0; i < count; i++)
		strv_push_owned(paths, path_of(dir, i));
}

char *backing_stage(const struct task *task, struct err *err)
{
	AUTO_FREE char *folder = task_path(task, VM_BACKING);

	return dir_make(folder, 0700, err) < 0 ? NULL : xasprintf("%s/staged", folder);
}

/* Where there is no exchange, as on NFS. Between its two renames, both names are the disk's. */
static int exchange_by_links(const char *backing, const char *disk, const char *staged)
{
	AUTO_FREE char *second = xasprintf("%s.disk", staged);

	unlink(second);
	if (link(backing, staged) < 0 || link(disk, second) < 0 || rename(second, backing) < 0)
		return -1;
	return rename(staged, disk);
}

int backing_mend(struct task *task, struct err *err)
{
	AUTO_FREE char *disk = task_path(task, VM_DISK);
	AUTO_FREE char *last = path_of(task->dir, task->backing_files - 1);
	AUTO_FD int fd = task->backing_files > 0 ? open(last, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0 || !fd_is_at(fd, disk))
		return 0;
	task->backing_files--;
	return task_record_write(task, err) < 0 ? -1 : dir_remove(last, err);
}

int backing_push(struct task *task, const char *staged, struct err *err)
{
	AUTO_FREE char *disk = task_path(task, VM_DISK);
	AUTO_FREE char *backing = path_of(task->dir, task->backing_files);

	/* An empty overlay changes nothing wherever it lies, so it goes in below the disk first. */
	if (file_rename_synced(staged, backing, err) < 0)
		return -1;
	task->backing_files++;
	if (task_record_write(task, err) < 0) {
		task->backing_files--;
		return -1;
	}
	if (renameat2(AT_FDCWD, backing, AT_FDCWD, disk, RENAME_EXCHANGE) < 0 &&
	    (errno != EINVAL || exchange_by_links(backing, disk, staged) < 0))
		return err_sys(err, "cannot exchange %s and %s", disk, backing);
	return file_sync_parent(backing, err) < 0 ? -1 : file_sync_parent(disk, err);
}

int backing_link(const struct task *task, const char *from_dir, struct err *err)
{
	AUTO_FREE char *folder = task_path(task, VM_BACKING);

	if (dir_make(folder, 0700, err) < 0)
		return -1;
	for (uint64_t i = 0; i < task->backing_files; i++) {
		AUTO_FREE char *from = path_of(from_dir, i);
		AUTO_FREE char *to = path_of(task->dir, i);

		if (link(from, to) < 0)
			return err_sys(err, "cannot link %s", from);
		/* A QEMU that was killed has not flushed its last writes. */
		if (file_sync(to, err) < 0)
			return -1;
	}
	return dir_sync(folder, err);
}
