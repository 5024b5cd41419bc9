#include "vmrun/state/store/teardown.h"

#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/state/store/task_record.h"

static int remove_file(const char *dir, const char *file, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/%s", dir, file);

	return dir_remove(path, err);
}

int teardown_scratch(const char *dir, struct err *err)
{
	return remove_file(dir, VM_SOCKET, err) < 0 ? -1 : remove_file(dir, VM_SCRATCH, err);
}

/*
 * A task without a disk reads as discarded whatever its record says. So the disk goes after the
 * scratch files, and before the backing files that it stands on.
 */
static int remove_machine(const struct task *task, struct err *err)
{
	AUTO_FREE char *disk = task_path(task, VM_DISK);

	if (teardown_scratch(task->dir, err) < 0 || dir_remove_synced(disk, err) < 0)
		return -1;
	return remove_file(task->dir, VM_BACKING, err);
}

int teardown_discard(struct task *task, struct err *err)
{
	if (remove_machine(task, err) < 0)
		return -1;
	task->state = TASK_DISCARDED;
	task->unsaved = false;
	task->backing_files = 0;
	task->discarded_s = task->discarded_s ? task->discarded_s : (uint64_t)time(NULL);
	return task_record_write(task, err) < 0 ? -1 : copies_release(task, err);
}

int teardown_purge(const struct task *task, struct err *err)
{
	AUTO(strv_free) struct strv files = { 0 };

	if (remove_machine(task, err) < 0 || seed_purge(&task->project, task->name, err) < 0 ||
	    dir_list(task->dir, &files, err) < 0)
		return -1;
	/* The record goes last, so that after a crash it still leads to whatever is left. */
	for (size_t i = 0; i < files.len; i++)
		if (!str_eq(files.items[i], TASK_RECORD) &&
		    remove_file(task->dir, files.items[i], err) < 0)
			return -1;
	return dir_remove_synced(task->dir, err) < 0 ? -1 : copies_release(task, err);
}
