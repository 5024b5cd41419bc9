#include "vmrun/task/client/leave.h"

#include <fcntl.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/limits/limits.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "vmrun/state/link/bulk.h"
#include "vmrun/state/link/task_link.h"
#include "vmrun/state/link/task_prompts.h"
#include "vmrun/state/link/task_status.h"
#include "vmrun/state/link/watch.h"
#include "vmrun/state/store/result.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/state/work/ref_groups.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/client/collect.h"

#define LOGS_TIMEOUT_MS 60000
/* What the logs may take, beyond the two files of the command's output. */
#define LOGS_SLACK_BYTES GIB
/* The other machine waits for the task's owner, and for other removals. */
#define FORGET_TIMEOUT_MS (10 * 60 * 1000)
/* For a `wait` and a `logs` that return at the same moment. */
#define OWNER_TIMEOUT_MS 60000

static int receive_log(const struct task *task, int link, const char *name, uint64_t *room,
		       struct err *err)
{
	AUTO_FREE char *path = task_path(task, name);
	AUTO(msg_free) struct msg chunk = { 0 };
	AUTO_FD int file = -1;
	ssize_t len;

	while ((len = bulk_receive(link, task->machine, &chunk, LOGS_TIMEOUT_MS, err)) > 0) {
		if ((uint64_t)len > *room)
			return err_set(err, "they are larger than the task's limits allow");
		*room -= len;
		if (file < 0)
			file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
		if (file < 0 || fd_write_all(file, chunk.body.data, len) < 0)
			return err_sys(err, "cannot write %s", path);
	}
	if (len == 0 && file >= 0 && fsync(file) < 0)
		return err_sys(err, "cannot write %s", path);
	return (int)len;
}

/* What is not in the record is for the task's owner to store, and cannot be asked for again. */
static int store_last_status(const struct task *task, const struct msg *status, struct err *err)
{
	if (task_status_has_new_activity(task, status) &&
	    task_status_store_activity(task, status, err) < 0)
		return -1;
	return task_prompts_update(task, 0, NULL, status, err);
}

static int receive_logs(const struct places *places, struct task *task, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_LOG_FILES };
	uint64_t room = 2 * limit_in(&task->vm.limits, LIMIT_LOG_SIZE) + LOGS_SLACK_BYTES;
	AUTO(msg_free) struct msg status = { 0 };
	AUTO_FD int link = -1;

	watch_request(&request, 2 * LOGS_TIMEOUT_MS);
	link = task_link_call(places, task, &request, &status, LOGS_TIMEOUT_MS, err);
	if (link < 0 || store_last_status(task, &status, err) < 0)
		return -1;
	for (const char *const *name = LEAVE_FILES; *name; name++)
		if (receive_log(task, link, *name, &room, err) < 0)
			return err_wrap(err, "cannot bring the logs of task %s here", task->name);
	return dir_sync(task->dir, err);
}

/* An inbox that was killed may have written a ref and not synced it. */
static int sync_refs(const struct task *task, struct err *err)
{
	AUTO_FREE char *branches = xasprintf("refs/heads/%s", task->name);
	AUTO_FREE char *internal = xasprintf("refs/vmrun/%s", task->name);

	if (dir_sync_tree(task->project.bare_clone, branches, err) < 0)
		return -1;
	return dir_sync_tree(task->project.bare_clone, internal, err);
}

/* Makes all that we keep durable, and adds to request what the machine is to hold it against. */
static int secure(const struct places *places, struct task *task, struct msg *request,
		  struct err *err)
{
	AUTO(ref_groups_free) struct ref_groups ours = { 0 };

	if (!task->launched) {
		msg_add_u64(request, "unlaunched", 1);
		return 0;
	}
	if (ref_groups_read(task, &ours, err) < 0 || sync_refs(task, err) < 0)
		return -1;
	msg_add(request, "digest", ours.digest);
	return receive_logs(places, task, err);
}

int leave_machine(const struct places *places, struct task *task, enum leave_loss loss,
		  struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_FORGET };
	AUTO(msg_free) struct msg answer = { 0 };
	AUTO_FD int link = -1;

	if (loss != LEAVE_ALL && secure(places, task, &request, err) < 0)
		return -1;
	/* If the answer is lost, this tells a task that has left from one that was lost. */
	task->leaving = true;
	if (task_record_write(task, err) < 0 && loss != LEAVE_ALL)
		return -1;
	msg_add_u64(&request, "force", loss != LEAVE_NOTHING);
	watch_request(&request, FORGET_TIMEOUT_MS);
	link = task_link_call(places, task, &request, &answer, FORGET_TIMEOUT_MS, err);
	/* A purge makes room, so a full disk must not stop one. */
	if (link >= 0)
		return leave_record(places, task, err) < 0 &&
				       (loss != LEAVE_ALL || task_is_away(task))
			       ? -1
			       : 0;
	if (answer.type == MSG_FAILED && !msg_get(&answer, "missing")) {
		struct err ignored;

		task->leaving = false;
		task_record_write(task, &ignored);
	}
	return -1;
}

bool leave_was_done(const struct task *task, const struct err *err)
{
	return err->code == COLLECT_LOST && (task->leaving || !task->launched);
}

int leave_record(const struct places *places, struct task *task, struct err *err)
{
	AUTO_FD int lock = collect_lock(task, err);

	removal_warn_of_messages(task);
	if (task->discarded_there)
		result_mark_unseen(task);
	task->leaving = false;
	if (lock < 0 || teardown_discard(task, err) < 0)
		return -1;
	link_release(places, task->machine);
	return 0;
}

bool leave_may_be_over(const struct task *task)
{
	return task_is_away(task) && (task->discard_at_end || !task->launched);
}

bool leave_is_over(const struct task *task)
{
	return task->launched ? task->discard_at_end && task->discarded_there : !task_is_live(task);
}

static int finish(const struct places *places, struct task *task, struct err *err)
{
	int result;

	if (collect_work(places, task, NULL, err) < 0)
		result = leave_was_done(task, err) ? leave_record(places, task, err) : -1;
	else if (leave_is_over(task))
		result = leave_machine(places, task, LEAVE_NOTHING, err);
	else
		return task_record_write(task, err);
	return result < 0 || task->launched ? result : teardown_purge(task, err);
}

void leave_if_over(const struct places *places, const char *name)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = -1;
	struct err err;

	if (task_read(places->state, name, &task, &err) < 0 || !leave_may_be_over(&task))
		return;
	/* The owner of a task that has not started is its launch. */
	lock = task_own(places->state, name, task.launched ? OWNER_TIMEOUT_MS : 0, &task, &err);
	if (lock >= 0 && leave_may_be_over(&task) && finish(places, &task, &err) < 0)
		say("warning: task %s stays on %s until 'vmrun discard %s': %s", name, task.machine,
		    name, err.text);
}
