#include "vmrun/vm/supervisor/disks.h"

#include <fcntl.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/sandbox/namespace.h"
#include "common/text/units.h"
#include "vmrun/state/store/backing.h"
#include "vmrun/vm/domain/layout.h"
#include "vmrun/vm/host/qemu.h"

#define BALLAST_BYTES (256 * KIB)

/*
 * The ballast file reserves space, which is freed at the end so that a full disk can take the
 * record.
 */
static int make_scratch(const struct vm *vm, struct err *err)
{
	AUTO_FREE char *scratch = vm_path(vm, VM_SCRATCH);
	AUTO_FREE char *path = vm_path(vm, VM_SCRATCH "/ballast");
	AUTO_FD int ballast = -1;

	if (dir_remove(scratch, err) < 0 || dir_make(scratch, 0700, err) < 0)
		return -1;
	ballast = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (ballast < 0 || (errno = posix_fallocate(ballast, 0, BALLAST_BYTES)) != 0)
		return err_sys(err, "cannot write to %s", scratch);
	return 0;
}

/* All that QEMU only reads: the image, its layers, and the task's backing files on top of those. */
static int attach_image(const struct image *image, const struct vm *vm, struct err *err)
{
	AUTO(strv_free) struct strv layers = { 0 };

	strv_extend(&layers, strv_array(&image->layers));
	backing_list(vm->dir, vm->backing_files, &layers);
	if (namespace_bind(image->kernel, LAYOUT_VM_KERNEL, false, err) < 0 ||
	    namespace_bind(image->root, LAYOUT_IMAGE, false, err) < 0)
		return -1;
	for (size_t i = 0; i < layers.len; i++) {
		AUTO_FREE char *view = xasprintf(LAYOUT_IMAGE_LAYER, i);

		if (namespace_bind(layers.items[i], view, false, err) < 0)
			return -1;
	}
	return 0;
}

static int attach_boot_disk(const struct supervisor *sup, struct err *err)
{
	AUTO_FREE char *disk = vm_path(&sup->vm, sup->vm.disk);
	const char *format;
	const char *top = image_top(&sup->image, &format);

	if (!sup->vm.disk_has_work &&
	    qemu_create_overlay(disk, top, format, sup->vm.spec.disk_bytes, &sup->user_env, err) <
		    0)
		return -1;
	return namespace_bind(disk, LAYOUT_DISK, true, err);
}

/* Replaying a journal writes, so the guest gets an overlay and the disk itself stays as it is. */
static int attach_rescued_disk(const struct supervisor *sup, struct err *err)
{
	const struct vm *vm = &sup->vm;
	AUTO_FREE char *overlay = vm_path(vm, VM_SCRATCH "/overlay.qcow2");
	AUTO_FREE char *disk = vm_path(vm, vm->rescued_disk);

	if (qemu_create_overlay(overlay, disk, "qcow2", vm->spec.disk_bytes, &sup->user_env, err) <
		    0 ||
	    namespace_bind(overlay, LAYOUT_RESCUED_OVERLAY, true, err) < 0)
		return -1;
	return namespace_bind(disk, LAYOUT_RESCUED_DISK, false, err);
}

int disks_prepare(const struct supervisor *sup, struct err *err)
{
	if (make_scratch(&sup->vm, err) < 0 || attach_image(&sup->image, &sup->vm, err) < 0 ||
	    attach_boot_disk(sup, err) < 0 || dir_make(LAYOUT_OVERLAYS_SOURCE, 0700, err) < 0 ||
	    namespace_bind(LAYOUT_OVERLAYS_SOURCE, LAYOUT_OVERLAYS, false, err) < 0)
		return -1;
	return sup->vm.rescued_disk ? attach_rescued_disk(sup, err) : 0;
}
