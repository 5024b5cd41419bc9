#include "vmrun/state/store/task.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/suggest.h"
#include "vmrun/state/store/task_record.h"

/* Readers take the lock for an instant, to see whether anyone owns the task. */
#define READER_WAIT_MS 500
#define STORE_WAIT_MS 60000

int task_check_name(const char *name, struct err *err)
{
	size_t len = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-");

	if (len > 0 && len <= TASK_NAME_MAX && name[len] == '\0' && name[0] != '-')
		return 0;
	err_set(err, "'%s' cannot be the name of a task", name);
	return err_hint(err, "Use up to %d lower-case letters, digits and '-', with no '-' first.",
			TASK_NAME_MAX);
}

const char *task_state_name(enum task_state state)
{
	static const char *const names[] = {
		[TASK_STARTING] = "starting", [TASK_RUNNING] = "running",
		[TASK_EXITED] = "exited",     [TASK_STOPPED] = "stopped",
		[TASK_CRASHED] = "crashed",   [TASK_DISCARDED] = "discarded",
	};

	return names[state];
}

bool task_state_parse(const char *name, enum task_state *out)
{
	for (*out = TASK_STARTING; name && *out <= TASK_DISCARDED; ++*out)
		if (str_eq(name, task_state_name(*out)))
			return true;
	return false;
}

char *task_path(const struct task *task, const char *file)
{
	return xasprintf("%s/%s", task->dir, file);
}

void task_describe_vm(const struct task *task, struct vm *out)
{
	json_auto_t *spec = json_object();

	str_replace(&out->name, task->name);
	str_replace(&out->dir, task->dir);
	/* A deep copy, which cannot miss a member that is added later. */
	fields_to_json(vm_spec_fields, &task->vm, spec);
	fields_from_json(vm_spec_fields, spec, &out->spec);
	out->disk = VM_DISK;
	out->disk_has_work = task->launched || task->forked_from;
	out->backing_files = task->backing_files;
	strv_extend(&out->hide, strv_array(&task->hide));
	strv_extend(&out->unhide, strv_array(&task->unhide));
	if (task->repo)
		strv_push(&out->glob_roots, task->repo);
	for (size_t i = 0; i < task->shares.len; i++)
		strv_push(&out->glob_roots, task->shares.items[i].dir);
}

static bool has_file(const struct task *task, const char *file)
{
	AUTO_FREE char *path = task_path(task, file);

	return file_exists(path);
}

/* Returns a descriptor, or -1 with errno set: ENOENT too if the folder went while we waited. */
static int lock_folder(const char *state_dir, const char *name, int operation, int timeout_ms)
{
	AUTO_FREE char *dir = xasprintf("%s/tasks/%s", state_dir, name);
	AUTO_FD int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat locked, named;

	if (fd < 0 || fd_lock(fd, operation, timeout_ms) < 0 || fstat(fd, &locked) < 0 ||
	    stat(dir, &named) < 0)
		return -1;
	errno = ENOENT;
	return locked.st_ino == named.st_ino ? take_fd(&fd) : -1;
}

static int name_is_taken(const char *name, struct err *err)
{
	err_format(err, EEXIST, "there is already a task called %s", name);
	return err_hint(err, "Choose another name, or free this one with: vmrun discard --purge %s",
			name);
}

int task_check_name_free(const char *state_dir, const char *name, struct err *err)
{
	AUTO_FREE char *record = xasprintf("%s/tasks/%s/" TASK_RECORD, state_dir, name);

	return file_exists(record) ? name_is_taken(name, err) : 0;
}

static int lock_store(const char *state_dir, int operation, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/lock", state_dir);

	if (dir_make(state_dir, 0700, err) < 0)
		return -1;
	return file_lock(path, operation, STORE_WAIT_MS, err);
}

int task_block_creation(const char *state_dir, struct err *err)
{
	return lock_store(state_dir, LOCK_EX, err);
}

int task_create(const char *state_dir, struct task *task, struct err *err)
{
	AUTO_FD int store = lock_store(state_dir, LOCK_SH, err);
	AUTO_FD int lock = -1;

	if (store < 0)
		return -1;
	free(task->dir);
	task->dir = xasprintf("%s/tasks/%s", state_dir, task->name);
	if (has_file(task, TASK_RECORD))
		return name_is_taken(task->name, err);
	/* A folder with no record and no owner was left by a crash, and we may reuse it. */
	if (dir_make(task->dir, 0700, err) < 0)
		return -1;
	lock = lock_folder(state_dir, task->name, LOCK_EX, READER_WAIT_MS);
	if (lock < 0 && errno != EWOULDBLOCK)
		return err_sys(err, "cannot lock %s", task->dir);
	if (lock < 0 || has_file(task, TASK_RECORD))
		return name_is_taken(task->name, err);
	if (dir_empty(task->dir, err) < 0 || task_record_write(task, err) < 0) {
		rmdir(task->dir);
		return -1;
	}
	return take_fd(&lock);
}

static int no_such_task(const char *state_dir, const char *name, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const char *near;

	task_list(state_dir, &names, err);
	near = suggest(name, strv_array(&names));
	err_format(err, ENOENT, "there is no task called %s", name);
	if (near)
		return err_hint(err, "Did you mean '%s'?", near);
	return err_hint(err, "See them all with: vmrun ls --all");
}

/* For a task that has no owner: corrects what a killed owner had no time to record. */
static void correct_after_crash(struct task *task)
{
	if (task->machine)
		return;
	if (task_is_live(task)) {
		task->state = TASK_CRASHED;
		str_replace(&task->error, "its supervisor was killed, or the host went down");
	}
	if (task->launched && !has_file(task, VM_DISK)) {
		task->state = TASK_DISCARDED;
		task->unsaved = false;
	}
	task->supervisor_pid = 0;
	task->qemu_pid = 0;
}

static int read_record(const char *state_dir, const char *name, struct task *out, struct err *err)
{
	if (task_record_read(state_dir, name, out, err) == 0)
		return 0;
	return err->code == ENOENT ? no_such_task(state_dir, name, err) : -1;
}

int task_read(const char *state_dir, const char *name, struct task *out, struct err *err)
{
	AUTO_FD int unowned = -1;

	if (task_check_name(name, err) < 0)
		return -1;
	unowned = lock_folder(state_dir, name, LOCK_SH, 0);
	if (read_record(state_dir, name, out, err) < 0)
		return -1;
	if (unowned >= 0)
		correct_after_crash(out);
	return 0;
}

static int own(const char *state_dir, const char *name, int timeout_ms, struct task *out,
	       struct err *err)
{
	AUTO_FD int lock = -1;
	struct err ignored;
	bool crashed;

	if (task_check_name(name, err) < 0)
		return -1;
	lock = lock_folder(state_dir, name, LOCK_EX, timeout_ms);
	if (lock < 0 && errno == ENOENT)
		return no_such_task(state_dir, name, err);
	if (lock < 0 && errno == EWOULDBLOCK) {
		err_format(err, EWOULDBLOCK, "task %s is in use", name);
		return err_hint(err, "See what it is doing with: vmrun show %s", name);
	}
	if (lock < 0)
		return err_sys(err, "cannot lock task %s", name);
	if (read_record(state_dir, name, out, err) < 0)
		return -1;
	crashed = task_is_live(out) && !out->machine;
	correct_after_crash(out);
	/*
	 * A record that says "running" would be believed for as long as we hold the lock. A full
	 * disk is no reason to fail: our caller may be about to make room.
	 */
	if (crashed)
		task_record_write(out, &ignored);
	return take_fd(&lock);
}

int task_own(const char *state_dir, const char *name, int timeout_ms, struct task *out,
	     struct err *err)
{
	return own(state_dir, name, MAX(timeout_ms, READER_WAIT_MS), out, err);
}

int task_try_own(const char *state_dir, const char *name, struct task *out, struct err *err)
{
	return own(state_dir, name, 0, out, err);
}

int task_check_disk(const struct task *task, struct err *err)
{
	if (task->state == TASK_DISCARDED) {
		err_set(err, "task %s was discarded, and its disk with it", task->name);
		return err_hint(err, "Start from its work with: vmrun run --from %s", task->name);
	}
	if (!task->launched) {
		err_set(err, "task %s never got as far as its command", task->name);
		return err_hint(err, "Remove it with 'vmrun discard %s', and run it again.",
				task->name);
	}
	return 0;
}

int task_list(const char *state_dir, struct strv *names, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/tasks", state_dir);
	AUTO(strv_free) struct strv folders = { 0 };

	if (dir_list(dir, &folders, err) < 0)
		return -1;
	for (size_t i = 0; i < folders.len; i++) {
		AUTO_FREE char *record = xasprintf("%s/%s/" TASK_RECORD, dir, folders.items[i]);

		if (file_exists(record))
			strv_push(names, folders.items[i]);
	}
	return 0;
}

void tasks_push(struct tasks *tasks, struct task *task)
{
	tasks->items = xreallocarray(tasks->items, tasks->len + 1, sizeof(*task));
	tasks->items[tasks->len++] = *task;
	*task = (struct task){ 0 };
}

void tasks_free(struct tasks *tasks)
{
	for (size_t i = 0; i < tasks->len; i++)
		task_free(&tasks->items[i]);
	free(tasks->items);
	*tasks = (struct tasks){ 0 };
}
