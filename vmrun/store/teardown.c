#include "vmrun/store/teardown.h"

#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "vmrun/project/refs.h"
#include "vmrun/project/seed.h"
#include "vmrun/store/log.h"
#include "vmrun/store/task_record.h"

static int remove_files(const struct task *task, const char *const *files, struct err *err)
{
	for (; *files; files++) {
		AUTO_FREE char *path = task_path(task, *files);

		if (dir_remove(path, err) < 0)
			return -1;
	}
	return 0;
}

/* The disk goes first: a task without one reads as discarded, whatever its record still says. */
static int remove_machine(const struct task *task, struct err *err)
{
	return remove_files(task, ARGV(TASK_DISK, TASK_SOCKET, TASK_INBOXES), err);
}

/* Returns 1 if any ref of the task, past or present, points elsewhere than its base. */
static int has_work(const struct task *task, struct err *err)
{
	AUTO_FREE char *branches = xasprintf("refs/heads/%s/", task->name);
	AUTO_FREE char *replaced = xasprintf("refs/vmrun/%s/replaced/", task->name);
	AUTO(ref_list_free) struct ref_list refs = { 0 };

	if (!task->launched)
		return 0;
	if (refs_read(&task->project, branches, &refs, err) < 0 ||
	    refs_read(&task->project, replaced, &refs, err) < 0)
		return -1;
	for (size_t i = 0; i < refs.len; i++)
		if (!task->base || !str_eq(refs.items[i].oid, task->base))
			return 1;
	return 0;
}

int teardown_discard(struct task *task, struct err *err)
{
	int keep = has_work(task, err);

	if (keep < 0)
		return -1;
	if (!keep)
		return teardown_purge(task, err);
	if (remove_machine(task, err) < 0)
		return -1;
	task->state = TASK_DISCARDED;
	task->discarded_s = task->discarded_s ? task->discarded_s : (uint64_t)time(NULL);
	return task_record_write(task, err) < 0 ? -1 : 1;
}

int teardown_purge(const struct task *task, struct err *err)
{
	const char *const *logs =
		ARGV(TASK_OUTPUT_LOG, TASK_CONSOLE_LOG, TASK_EVENT_LOG, TASK_HOST_LOG);

	if (remove_machine(task, err) < 0 || seed_purge(&task->project, task->name, err) < 0)
		return -1;
	/* The record goes after all that it names, so that what is left can always be found. */
	for (; *logs; logs++) {
		AUTO_FREE char *path = task_path(task, *logs);

		if (log_remove(path, err) < 0)
			return -1;
	}
	return dir_remove(task->dir, err);
}
