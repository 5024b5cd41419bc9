#include "vmrun/task/fork/fork.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/spawn.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/store/image.h"
#include "vmrun/state/store/backing.h"
#include "vmrun/task/client/control.h"
#include "vmrun/vm/host/qemu.h"

/* For the guest to write out its cache, and for other forks of the same task. */
#define WAIT_TIMEOUT_MS (2 * 60 * 1000)
#define EMPTY_OVERLAY_MAX (16 * MIB)

void fork_describe(struct task *task, const char *name)
{
	str_replace(&task->forked_from, task->name);
	str_replace(&task->name, name);
	task->launched = task->unsaved = task->used_network = task->is_trial = false;
	task->supervisor_pid = task->qemu_pid = 0;
	refusals_free(&task->blocked);
}

/* The guest thaws by itself once the stream closes, however we end. */
static int snapshot_running(struct control *control, struct task *task, struct fork_point *point,
			    struct err *err)
{
	AUTO(msg_free) struct msg reply = { 0 };
	AUTO_FD int guest = control_open_guest(control, err);

	if (guest < 0)
		return -1;
	if (channel_call(guest, &(struct msg){ .type = GUEST_FREEZE }, NULL, WAIT_TIMEOUT_MS, err) <
	    0) {
		control_explain(control, err);
		err_wrap(err, "its guest did not freeze its file system");
		return err_hint(err, "Try again after: vmrun stop %s", task->forked_from);
	}
	if (control_call(control, &(struct msg){ .type = CONTROL_SNAPSHOT }, &reply, err) < 0 ||
	    fork_refs_read(&task->project, task->forked_from, &point->refs, err) < 0)
		return -1;
	task->backing_files = msg_get_u64(&reply, "backing_files", 0);
	if (channel_call(guest, &(struct msg){ .type = GUEST_THAW }, NULL, WAIT_TIMEOUT_MS, err) <
	    0) {
		err_wrap(err, "its file system thawed before the snapshot was done");
		return err_hint(err, "Try again when this machine is less busy.");
	}
	return 0;
}

static int create_overlay(const char *path, const struct task *task, struct err *err)
{
	return qemu_create_overlay(path, BACKING_HEADER_NAME, "qcow2", task->vm.disk_bytes,
				   &(struct strv){ 0 }, err);
}

static bool is_unwritten(const struct task *task, const char *empty_overlay)
{
	AUTO_FREE char *path = task_path(task, VM_DISK);
	AUTO(buf_free) struct buf empty = { 0 };
	AUTO(buf_free) struct buf disk = { 0 };
	struct err ignored;

	return file_read(empty_overlay, EMPTY_OVERLAY_MAX, &empty, &ignored) == 0 &&
	       file_read(path, empty.len, &disk, &ignored) == 0 && disk.len == empty.len &&
	       memcmp(disk.data, empty.data, empty.len) == 0;
}

/* Adds no layer if the original has not run since its last fork, or if its chain is full. */
static int snapshot_disk(const struct places *places, struct task *original,
			 struct fork_point *point, struct err *err)
{
	AUTO(image_free) struct image image = { 0 };
	AUTO_FREE char *staged = backing_stage(original, err);

	if (!staged || image_open(places->data, original->vm.image, &image, err) < 0 ||
	    create_overlay(staged, original, err) < 0)
		return -1;
	if (original->backing_files > 0 && is_unwritten(original, staged))
		return dir_remove(staged, err);
	point->copies_disk = image.layers.len + original->backing_files >= IMAGE_LAYERS_MAX;
	return point->copies_disk ? dir_remove(staged, err) : backing_push(original, staged, err);
}

static int snapshot_stopped(const struct places *places, struct task *task,
			    struct fork_point *point, struct err *err)
{
	AUTO(task_free) struct task original = { 0 };

	point->lock = task_own(places->state, task->forked_from, WAIT_TIMEOUT_MS, &original, err);
	if (point->lock < 0 || task_check_disk(&original, err) < 0 ||
	    snapshot_disk(places, &original, point, err) < 0)
		return -1;
	task->backing_files = original.backing_files;
	return fork_refs_read(&task->project, original.name, &point->refs, err);
}

/* The original may have been purged, or resumed with a larger disk, since we read its record. */
static int check_same_original(const struct places *places, const struct task *task,
			       struct err *err)
{
	AUTO(task_free) struct task original = { 0 };

	if (task_read(places->state, task->forked_from, &original, err) < 0)
		return -1;
	if (original.created_s == task->created_s && original.vm.disk_bytes == task->vm.disk_bytes)
		return 0;
	err_set(err, "it changed meanwhile");
	return err_hint(err, "Try again.");
}

int fork_take_snapshot(const struct places *places, struct task *task, struct fork_point *out,
		       struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	int result = control_connect(places, task->forked_from, &control, err);

	out->dir = xstrdup(task->dir);
	if (result == 0)
		result = snapshot_running(&control, task, out, err);
	if (result < 0 && err->code == ESRCH) {
		fork_refs_free(&out->refs);
		result = snapshot_stopped(places, task, out, err);
	}
	if (result < 0 || check_same_original(places, task, err) < 0)
		return err_wrap(err, "cannot fork task %s", task->forked_from);
	return 0;
}

static int copy_disk(const char *from_dir, const char *to, struct err *err)
{
	AUTO_FREE char *from = xasprintf("%s/" VM_DISK, from_dir);

	return spawn_check(&(struct spawn){ .argv = ARGV("cp", "--", from, to) }, NULL, err);
}

int fork_make_disk(const struct task *task, struct fork_point *point, struct err *err)
{
	AUTO_FREE char *disk = task_path(task, VM_DISK);
	AUTO_FD int original_lock = take_fd(&point->lock);

	(void)original_lock;
	if (backing_link(task, point->dir, err) < 0 ||
	    (point->copies_disk ? copy_disk(point->dir, disk, err)
				: create_overlay(disk, task, err)) < 0)
		return -1;
	/* The folder is synced with the record that says that the task has started. */
	return file_sync(disk, err);
}

void fork_point_free(struct fork_point *point)
{
	free(point->dir);
	fork_refs_free(&point->refs);
	close_fd(&point->lock);
}
