#include "vmrun/supervisor/disks.h"

#include <fcntl.h>

#include "bridge/sandbox/namespace.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/text/units.h"
#include "vmrun/domain/layout.h"
#include "vmrun/host/qemu.h"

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

static int attach_own_disk(const struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *disk = task_path(&sup->task, TASK_DISK);

	if (!sup->task.launched &&
	    qemu_create_overlay(disk, sup->image.root, "raw", sup->task.disk_bytes, err) < 0)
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

	if (qemu_create_overlay(clean, sup->image.root, "raw", task->disk_bytes, err) < 0 ||
	    qemu_create_overlay(overlay, disk, "qcow2", task->disk_bytes, err) < 0 ||
	    namespace_bind(clean, LAYOUT_DISK, true, err) < 0 ||
	    namespace_bind(overlay, LAYOUT_RESCUED_OVERLAY, true, err) < 0)
		return -1;
	return namespace_bind(disk, LAYOUT_RESCUED_DISK, false, err);
}

int disks_prepare(const struct supervisor *sup, struct err *err)
{
	if (make_scratch(&sup->task, err) < 0 ||
	    namespace_bind(sup->image.kernel, LAYOUT_KERNEL, false, err) < 0 ||
	    namespace_bind(sup->image.root, LAYOUT_IMAGE, false, err) < 0)
		return -1;
	return sup->rescuing ? attach_rescue_disks(sup, err) : attach_own_disk(sup, err);
}
