#include "vmrun/vm/supervisor/disks.h"

#include <fcntl.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/sandbox/namespace.h"
#include "common/text/units.h"
#include "vmrun/vm/domain/layout.h"
#include "vmrun/vm/host/qemu.h"

#define BALLAST_BYTES (256 * KIB)

/* Its ballast goes when the VM ends, so that even a full disk has room to record why. */
static int make_scratch(const struct task *task, struct err *err)
{
	AUTO_FREE char *scratch = task_path(task, TASK_SCRATCH);
	AUTO_FREE char *path = task_path(task, TASK_SCRATCH "/ballast");
	AUTO_FD int ballast = -1;

	if (dir_remove(scratch, err) < 0 || dir_make(scratch, 0700, err) < 0)
		return -1;
	ballast = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (ballast < 0 || (errno = posix_fallocate(ballast, 0, BALLAST_BYTES)) != 0)
		return err_sys(err, "cannot write to %s", scratch);
	return 0;
}

static int attach_image(const struct image *image, struct err *err)
{
	if (namespace_bind(image->kernel, LAYOUT_VM_KERNEL, false, err) < 0 ||
	    namespace_bind(image->root, LAYOUT_IMAGE, false, err) < 0)
		return -1;
	for (size_t i = 0; i < image->layers.len; i++) {
		AUTO_FREE char *view = xasprintf(LAYOUT_IMAGE_LAYER, i);

		if (namespace_bind(image->layers.items[i], view, false, err) < 0)
			return -1;
	}
	return 0;
}

static int create_disk(const struct supervisor *sup, const char *path, struct err *err)
{
	const char *format;
	const char *top = image_top(&sup->image, &format);

	return qemu_create_overlay(path, top, format, sup->task.vm.disk_bytes, &sup->git_env, err);
}

static int attach_own_disk(const struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *disk = task_path(&sup->task, TASK_DISK);

	if (!sup->task.launched && create_disk(sup, disk, err) < 0)
		return -1;
	return namespace_bind(disk, LAYOUT_DISK, true, err);
}

/* Replaying a journal writes, so the rescuer gets an overlay and the disk itself stays as it is. */
static int attach_rescue_disks(const struct supervisor *sup, struct err *err)
{
	const struct task *task = &sup->task;
	AUTO_FREE char *clean = task_path(task, TASK_SCRATCH "/clean.qcow2");
	AUTO_FREE char *overlay = task_path(task, TASK_SCRATCH "/overlay.qcow2");
	AUTO_FREE char *disk = task_path(task, TASK_DISK);

	if (create_disk(sup, clean, err) < 0 ||
	    qemu_create_overlay(overlay, disk, "qcow2", task->vm.disk_bytes, &sup->git_env, err) <
		    0 ||
	    namespace_bind(clean, LAYOUT_DISK, true, err) < 0 ||
	    namespace_bind(overlay, LAYOUT_RESCUED_OVERLAY, true, err) < 0)
		return -1;
	return namespace_bind(disk, LAYOUT_RESCUED_DISK, false, err);
}

int disks_prepare(const struct supervisor *sup, struct err *err)
{
	if (make_scratch(&sup->task, err) < 0 || attach_image(&sup->image, err) < 0)
		return -1;
	return sup->rescuing ? attach_rescue_disks(sup, err) : attach_own_disk(sup, err);
}
