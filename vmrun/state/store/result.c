#include "vmrun/state/store/result.h"

#include <sys/stat.h>

#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "vmrun/state/store/log.h"
#include "vmrun/state/store/task_record.h"

/* For a `wait` and a `logs` that return at the same moment. */
#define OWNER_TIMEOUT_MS 5000

void result_mark_unseen(struct task *task)
{
	AUTO_FREE char *log = task_path(task, TASK_OUTPUT_LOG);
	AUTO_FREE char *old = task_path(task, TASK_OUTPUT_LOG LOG_OLD_SUFFIX);
	struct stat st;

	task->status_unseen = true;
	task->output_unseen = file_exists(old) || (stat(log, &st) == 0 && st.st_size > 0);
}

void result_mark_seen(struct task *task, unsigned parts)
{
	task->status_unseen &= !(parts & RESULT_STATUS);
	task->output_unseen &= !(parts & RESULT_OUTPUT);
}

static bool was_removed(const struct task *task)
{
	return task->discard_at_end && task->state == TASK_DISCARDED;
}

int result_own(const char *state_dir, const char *name, struct task *out)
{
	AUTO_FD int lock = -1;
	struct err ignored;

	/* Read first, so as not to wait for the lock of a task that runs. */
	if (task_read(state_dir, name, out, &ignored) < 0 || !was_removed(out))
		return -1;
	lock = task_own(state_dir, name, OWNER_TIMEOUT_MS, out, &ignored);
	return lock >= 0 && was_removed(out) ? take_fd(&lock) : -1;
}

void result_note_seen(const char *state_dir, const char *name, unsigned parts)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = result_own(state_dir, name, &task);
	struct err ignored;

	if (lock < 0 || !result_is_unseen(&task))
		return;
	result_mark_seen(&task, parts);
	task_record_write(&task, &ignored);
}
