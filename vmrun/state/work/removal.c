#include "vmrun/state/work/removal.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/prompts.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/state/store/watcher.h"

#define LOCK_PATIENCE_MS 3000
#define LOCK_TIMEOUT_MS (5 * 60 * 1000)
#define TIPS_NAMED_MAX 5
#define SUFFIX_LEN 7 /* of the name that logs move to: a dash and six digits */

int removal_lock(const char *state_dir, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/removal.lock", state_dir);
	int lock = file_lock(path, LOCK_EX, LOCK_PATIENCE_MS, err);

	if (lock >= 0 || err->code != EWOULDBLOCK)
		return lock;
	say("waiting for another vmrun, which is removing tasks");
	return file_lock(path, LOCK_EX, LOCK_TIMEOUT_MS, err);
}

int removal_purge_unchecked(struct task *task, struct err *err)
{
	struct err ignored;

	assert(!task_is_away(task));
	/*
	 * Record the decision first: after a crash, a task with half of its refs would be misread.
	 * A full disk is no reason to fail, since this makes room.
	 */
	task->purging = true;
	if (task->launched)
		teardown_discard(task, &ignored);
	return teardown_purge(task, err);
}

/* Looks for other copies, in the cheapest places first. */
static int look_elsewhere(const char *state_dir, struct work *work, struct err *err)
{
	if (work_is_last_copy(work))
		work_find_fetched(&work, 1);
	return work_find_inherited(state_dir, work, err);
}

int removal_check(const char *state_dir, const struct task *task, struct err *err)
{
	AUTO(work_free) struct work work = { 0 };
	AUTO(strv_free) struct strv tips = { 0 };
	AUTO_FREE char *list = NULL;

	if (work_read(state_dir, task, &work, err) < 0 || look_elsewhere(state_dir, &work, err) < 0)
		return err_hint(err, "To remove it anyway: vmrun discard --purge --force %s",
				task->name);
	work_list_last_copies(&work, &tips);
	if (tips.len == 0)
		return 0;
	list = strv_join_some(&tips, TIPS_NAMED_MAX);
	err_set(err, "task %s has work that exists nowhere else: %s", task->name, list);
	return err_hint(err,
			"Keep it with 'vmrun fetch %s', or give it up with "
			"'vmrun discard --purge --force %s'.",
			task->name, task->name);
}

void removal_warn_of_messages(const struct task *task)
{
	struct err err;

	if (prompts_check_delivered(task, &err) < 0)
		say("warning: %.*s; discarding it anyway", (int)strcspn(err.text, "\n"), err.text);
}

/* Returns the removal lock, once nothing else has business with the task. */
static int begin_removal(const char *state_dir, const struct task *task, bool force,
			 struct err *err)
{
	if (force)
		removal_warn_of_messages(task);
	else if (prompts_check_delivered(task, err) < 0)
		return -1;
	watcher_dismiss(task);
	return removal_lock(state_dir, err);
}

int removal_purge(const char *state_dir, struct task *task, bool force, struct err *err)
{
	AUTO_FD int lock = begin_removal(state_dir, task, force, err);

	if (lock < 0 || (!force && removal_check(state_dir, task, err) < 0))
		return -1;
	return removal_purge_unchecked(task, err);
}

/* Returns 1 if the task changed nothing and holds no last copy, 0 if not, or -1. */
static int is_empty(const char *state_dir, const struct task *task, struct err *err)
{
	AUTO(work_free) struct work work = { 0 };

	if (work_read(state_dir, task, &work, err) < 0)
		return -1;
	if (work.changed)
		return 0;
	return look_elsewhere(state_dir, &work, err) < 0 ? -1 : !work_is_last_copy(&work);
}

static int offer_force(const struct task *task, struct err *err)
{
	return err_hint(err, "To discard it anyway: vmrun discard --force %s", task->name);
}

int removal_check_readable(const char *state_dir, const struct task *task, struct err *err)
{
	return is_empty(state_dir, task, err) < 0 ? offer_force(task, err) : 0;
}

int removal_discard(const char *state_dir, struct task *task, bool force, struct err *err)
{
	AUTO_FD int lock = begin_removal(state_dir, task, force, err);
	int empty;

	if (lock < 0)
		return -1;
	empty = is_empty(state_dir, task, err);
	if (empty > 0)
		return removal_purge_unchecked(task, err);
	if (empty < 0 && !force)
		return offer_force(task, err);
	result_mark_seen(task, RESULT_STATUS | RESULT_OUTPUT);
	return teardown_discard(task, err);
}

static bool logs_are_wanted(const struct task *task)
{
	return result_is_unseen(task) || task->used_network;
}

static int move_logs(const char *state_dir, const struct task *task, struct err *err)
{
	AUTO_FREE char *name = xasprintf("%.*s-%06x", TASK_NAME_MAX - SUFFIX_LEN, task->name,
					 arc4random_uniform(0x1000000));
	AUTO_FREE char *dir = xasprintf("%s/tasks/%s", state_dir, name);
	/* So that gc, which lists the tasks under this lock, sees it by one name or the other. */
	AUTO_FD int store = task_block_creation(state_dir, err);

	if (store < 0 || seed_purge(&task->project, task->name, err) < 0)
		return -1;
	if (rename(task->dir, dir) < 0)
		return err_sys(err, "cannot move %s", task->dir);
	say("the earlier task %s, which has only its logs left, is now called %s", task->name,
	    name);
	return file_sync_parent(dir, err);
}

/* Returns 1 if the task was empty, and so is gone from its name; 0 if it stays; or -1. */
static int remove_if_empty(const char *state_dir, struct task *task, struct err *err)
{
	AUTO_FD int lock = removal_lock(state_dir, err);
	int empty = lock < 0 ? -1 : is_empty(state_dir, task, err);

	if (empty <= 0)
		return empty;
	if (logs_are_wanted(task) && !task->purging)
		return move_logs(state_dir, task, err) < 0 ? -1 : 1;
	return removal_purge_unchecked(task, err) < 0 ? -1 : 1;
}

int removal_finish(const char *state_dir, const char *name, unsigned seen, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int owner = result_own(state_dir, name, &task);
	int removed;

	if (owner < 0)
		return 0;
	watcher_dismiss(&task);
	result_mark_seen(&task, seen);
	removed = logs_are_wanted(&task) ? 0 : remove_if_empty(state_dir, &task, err);
	if (removed < 0)
		return -1;
	return removed ? 0 : task_record_write(&task, err);
}

static bool is_unfinished_fork(const struct task *task)
{
	return task->forked_from && !task->launched && !task_is_live(task) && !task_is_away(task);
}

/* A fork that was cut short before its command holds nothing that the original lacks. */
static int remove_unfinished_fork(const char *state_dir, const char *name, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int owner = task_own(state_dir, name, 0, &task, err);

	return owner >= 0 && is_unfinished_fork(&task) ? teardown_purge(&task, err) : 0;
}

int removal_free_name(const char *state_dir, const char *name, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int owner = result_own(state_dir, name, &task);

	if (is_unfinished_fork(&task))
		return remove_unfinished_fork(state_dir, name, err);
	return owner >= 0 && remove_if_empty(state_dir, &task, err) < 0 ? -1 : 0;
}
