#include "vmrun/task/gc/gc.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "vmrun/state/link/client_id.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/state/work/removal.h"
#include "vmrun/task/gc/images.h"
#include "vmrun/task/gc/machines.h"
#include "vmrun/task/standby/pool.h"

#define KEEP_S (GC_KEEP_DAYS * 86400)
/* Projects are moved here first, so that a removal cut short leaves no half of one in use. */
#define TRASH_DIR "trash"

static int tidy(const struct gc *gc, struct task *task, struct err *err)
{
	AUTO_FREE char *scratch = task_path(task, VM_SCRATCH);
	uint64_t bytes = dir_usage(scratch);

	if (!gc->dry_run && teardown_scratch(task->dir, err) < 0)
		return -1;
	if (bytes > 0)
		gc->report(gc->context, "leftovers", task->name, bytes);
	/* A discard that was cut short has not recorded its date. */
	if (!gc->dry_run && task->state == TASK_DISCARDED && task->discarded_s == 0)
		return teardown_discard(task, err);
	return 0;
}

/* Whether the task should be purged, provided that its work exists elsewhere. */
static bool is_due(const struct gc *gc, const struct task *task)
{
	return !task->launched || task->purging ||
	       (!gc->is_for_client && task->discarded_s > 0 &&
		task->discarded_s + KEEP_S <= (uint64_t)time(NULL) && !result_is_unseen(task));
}

static int purge(const struct gc *gc, struct task *task, struct err *err)
{
	AUTO_FREE char *objects = project_task_objects(&task->project, task->name);
	uint64_t bytes = dir_usage(task->dir) + dir_usage(objects);

	/* Check again: its work may have been safe only in a task that was purged just now. */
	if ((task->from || task->forked_from) && removal_check(gc->places->state, task, err) < 0)
		return 0;
	if (!gc->dry_run && removal_purge_unchecked(task, err) < 0)
		return -1;
	gc->report(gc->context, "task", task->name, bytes);
	return 0;
}

/* work is NULL unless the task was due. */
static int collect_task(const struct gc *gc, const char *name, const struct work *work,
			struct err *err)
{
	AUTO(task_free) struct task task = { 0 };
	AUTO_FD int lock = task_own(gc->places->state, name, 0, &task, err);

	if (lock < 0)
		return err->code == ENOENT || err->code == EWOULDBLOCK ? 0 : -1;
	if (task_is_away(&task))
		return 0;
	if (work && is_due(gc, &task) && !work_is_last_copy(work))
		return purge(gc, &task, err);
	return tidy(gc, &task, err);
}

/*
 * Skips running tasks, so as not to wait for their locks, and those on other machines. Returns the
 * number of failures.
 */
static int read_idle_tasks(const char *state_dir, const struct strv *names, struct tasks *out)
{
	int failures = 0;
	struct err err;

	for (size_t i = 0; i < names->len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_read(state_dir, names->items[i], &task, &err) < 0)
			failures += err.code == ENOENT ? 0 : say_failure(&err, 1);
		else if (!task_is_live(&task) && !task_is_away(&task))
			tasks_push(out, &task);
	}
	return failures;
}

/* Returns the number of failures. */
static int collect_tasks(const struct gc *gc, const struct tasks *tasks)
{
	AUTO_FREE struct work *works = xcalloc(tasks->len + 1, sizeof(*works));
	AUTO_FREE struct work **due = xcalloc(tasks->len + 1, sizeof(struct work *));
	size_t due_len = 0;
	int failures = 0;
	struct err err;

	for (size_t i = 0; i < tasks->len; i++) {
		if (!is_due(gc, &tasks->items[i]))
			continue;
		if (work_read(gc->places->state, &tasks->items[i], &works[i], &err) == 0) {
			due[due_len++] = &works[i];
		} else {
			failures += say_failure(&err, 1);
			work_free(&works[i]);
		}
	}
	work_find_fetched(due, due_len);
	for (size_t i = 0; i < tasks->len; i++) {
		if (collect_task(gc, tasks->items[i].name, works[i].task ? &works[i] : NULL, &err) <
		    0)
			failures += say_failure(&err, 1);
		work_free(&works[i]);
	}
	return failures;
}

static int sweep_tasks(const struct gc *gc, struct err *err)
{
	AUTO_FD int lock = removal_lock(gc->places->state, err);
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(tasks_free) struct tasks tasks = { 0 };
	int failures;

	if (lock < 0 || task_list(gc->places->state, &names, err) < 0)
		return -1;
	failures = read_idle_tasks(gc->places->state, &names, &tasks);
	return failures + collect_tasks(gc, &tasks);
}

/* Fails if a task cannot be read, since it may belong to any project. */
static int list_projects_in_use(const char *state_dir, struct strv *ids, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (task_list(state_dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_record_read(state_dir, names.items[i], &task, err) == 0)
			strv_push(ids, task.project.id);
		else if (err->code != ENOENT)
			return err_wrap(err, "cannot tell which projects are in use");
	}
	return 0;
}

/* A task's folder is made before its record and removed after it, so a kill can leave it. */
static int remove_folders_with_no_record(const struct gc *gc, struct err *err)
{
	AUTO_FREE char *tasks = xasprintf("%s/tasks", gc->places->state);
	AUTO(strv_free) struct strv names = { 0 };
	AUTO_FD int no_new_tasks = task_block_creation(gc->places->state, err);

	if (no_new_tasks < 0 || dir_list(tasks, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", tasks, names.items[i]);
		AUTO_FREE char *record = xasprintf("%s/" TASK_RECORD, dir);
		AUTO_FREE char *disk = xasprintf("%s/" VM_DISK, dir);

		if (file_exists(record) || file_exists(disk))
			continue;
		gc->report(gc->context, "leftovers", names.items[i], dir_usage(dir));
		if (!gc->dry_run && dir_remove_synced(dir, err) < 0)
			return -1;
	}
	return 0;
}

/* Whether the project's layer is being built. If not, removes what a killed build left. */
static bool is_building_layer(const struct gc *gc, const char *id)
{
	AUTO(project_free) struct project project = { 0 };
	AUTO_FREE char *path = NULL;
	AUTO_FD int lock = -1;
	struct err ignored;

	project_at(gc->places->state, id, &project);
	path = xasprintf("%s/" PROJECT_LAYER_LOCK, project.dir);
	lock = open(path, O_RDONLY | O_CLOEXEC);
	if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) < 0)
		return true;
	if (lock >= 0 && !gc->dry_run)
		seed_forget_layer(&project, &ignored);
	return false;
}

/* Appends their folders to gone. */
static int trash_unused_projects(const struct gc *gc, const char *trash, struct strv *gone,
				 struct err *err)
{
	const char *state_dir = gc->places->state;
	AUTO_FREE char *projects = xasprintf("%s/projects", state_dir);
	AUTO_FREE char *tasks = xasprintf("%s/tasks", state_dir);
	AUTO(strv_free) struct strv in_use = { 0 };
	AUTO(strv_free) struct strv ids = { 0 };
	AUTO_FD int no_new_tasks = task_block_creation(state_dir, err);

	if (no_new_tasks < 0 || dir_list(projects, &ids, err) < 0 ||
	    list_projects_in_use(state_dir, &in_use, err) < 0)
		return -1;
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *from = xasprintf("%s/%s", projects, ids.items[i]);
		AUTO_FREE char *to = xasprintf("%s/%s", trash, ids.items[i]);

		if (is_building_layer(gc, ids.items[i]) || strv_contains(&in_use, ids.items[i]))
			continue;
		strv_push(gone, from);
		gc->report(gc->context, "project", ids.items[i], dir_usage(from));
		if (gc->dry_run)
			continue;
		/*
		 * Sync the tasks' removal first, or a crash could bring a task back without its
		 * project.
		 */
		if (dir_sync(tasks, err) < 0 || dir_remove(to, err) < 0 ||
		    dir_make(trash, 0700, err) < 0)
			return -1;
		if (rename(from, to) < 0)
			return err_sys(err, "cannot move %s", from);
	}
	return dir_sync(projects, err);
}

static int collect_state(const struct gc *gc, struct strv *gone_projects, struct err *err)
{
	AUTO_FREE char *trash = xasprintf("%s/" TRASH_DIR, gc->places->state);
	int failures;

	if (!file_exists(gc->places->state))
		return 0;
	failures = gc_finish_away_tasks(gc, err) < 0 ? -1 : sweep_tasks(gc, err);
	if (failures < 0 || remove_folders_with_no_record(gc, err) < 0 ||
	    trash_unused_projects(gc, trash, gone_projects, err) < 0 ||
	    (!gc->dry_run && dir_remove(trash, err) < 0))
		return -1;
	return failures;
}

static int remove_dead_standby_vms(const struct gc *gc, struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };

	if (pool_open_if_used(gc->places, &pool, err) < 0)
		return -1;
	for (size_t i = 0; i < pool.len; i++) {
		struct vm *vm = &pool.vms[i];

		if (vm->alive)
			continue;
		gc->report(gc->context, "leftovers", "standby", dir_usage(vm->dir));
		if (!gc->dry_run && pool_end(vm, err) < 0)
			return -1;
	}
	return 0;
}

static int collect_copies(const struct gc *gc, struct err *err)
{
	const char *state_dir = gc->places->state;
	uint64_t bytes;

	if (!gc->dry_run && copies_sweep(state_dir, err) < 0)
		return -1;
	bytes = copies_spare_bytes(state_dir);
	if (bytes > 0)
		gc->report(gc->context, "leftovers", "copies", bytes);
	return gc->dry_run ? 0 : copies_trim_cache(state_dir, 0, err);
}

/* What this machine keeps for the vmruns of others. Returns the number of failures. */
static int collect_clients(const struct gc *gc, struct strv *gone_projects)
{
	AUTO_FREE char *dir = xasprintf("%s/" CLIENTS_DIR, gc->places->state);
	AUTO(strv_free) struct strv ids = { 0 };
	int failures = 0;
	struct err err;

	if (dir_list(dir, &ids, &err) < 0)
		return say_failure(&err, 1);
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *state_dir = xasprintf("%s/%s", dir, ids.items[i]);
		struct places places = *gc->places;
		struct gc client = *gc;
		int result;

		places.state = state_dir;
		client.places = &places;
		client.is_for_client = true;
		result = collect_state(&client, gone_projects, &err);
		if (result >= 0 && collect_copies(&client, &err) < 0)
			result = -1;
		failures += result < 0 ? say_failure(&err, 1) : result;
	}
	return failures;
}

int gc_run(const struct gc *gc, struct err *err)
{
	AUTO(strv_free) struct strv gone_projects = { 0 };
	int failures = collect_state(gc, &gone_projects, err);

	if (failures >= 0 && collect_copies(gc, err) < 0)
		failures += say_failure(err, 1);
	if (failures >= 0)
		failures += collect_clients(gc, &gone_projects);
	if (failures >= 0 && remove_dead_standby_vms(gc, err) < 0)
		failures += say_failure(err, 1);
	if (failures >= 0 && (images_prune(gc, KEEP_S, err) < 0 ||
			      images_remove_orphans(gc, &gone_projects, err) < 0))
		failures += say_failure(err, 1);
	return failures;
}
