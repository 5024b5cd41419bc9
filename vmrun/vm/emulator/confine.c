#include "vmrun/vm/emulator/confine.h"

#include <unistd.h>

#include "images/disk/workspace.h"
#include "vmrun/vm/domain/layout.h"

struct binds {
	struct sandbox_bind at[5]; /* a VM's folder, its two disks, later overlays and /dev/kvm */
	size_t count;
};

static void add(struct binds *binds, const char *path, bool writable)
{
	binds->at[binds->count++] = (struct sandbox_bind){ .source = path, .writable = writable };
}

static void add_if_writable(struct binds *binds, const char *path)
{
	if (access(path, R_OK | W_OK) == 0)
		add(binds, path, true);
}

static int confine(const struct installed *qemu, struct binds *binds, unsigned protections,
		   struct err *err)
{
	struct sandbox sandbox = { .role = &role_qemu, .program = qemu };

	/* For an emulated VM the supervisor has covered /dev/kvm, so this adds nothing. */
	add_if_writable(binds, "/dev/kvm");
	sandbox.binds = binds->at;
	sandbox.bind_count = binds->count;
	return sandbox_apply(&sandbox, protections, err) < 0 ? err_wrap(err, "cannot confine QEMU")
							     : 0;
}

int confine_vm(const struct installed *qemu, bool has_guest, unsigned protections, struct err *err)
{
	struct binds binds = { 0 };

	add(&binds, LAYOUT_VM, false);
	if (has_guest) {
		add(&binds, LAYOUT_DISK, true);
		/* Landlock's rules cannot be widened later. The mount itself stays read-only. */
		add(&binds, LAYOUT_OVERLAYS, true);
		add_if_writable(&binds, LAYOUT_RESCUED_OVERLAY);
	} else {
		add(&binds, LAYOUT_LIBVIRT_PROBES, true);
	}
	return confine(qemu, &binds, protections, err);
}

int confine_appliance(const struct installed *qemu, unsigned protections, struct err *err)
{
	struct binds binds = { 0 };

	add(&binds, WORKSPACE, true);
	return confine(qemu, &binds, protections, err);
}
