/*
 * vmrun-qemu: what libvirt runs as the domain's emulator. It enters a sandbox with no network and
 * no files but the VM's own, and there becomes the real QEMU.
 */
#include "bridge/sandbox/sandbox.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/domain/layout.h"

static int become_qemu(char **argv, struct err *err)
{
	AUTO_FREE char *qemu = realpath(LAYOUT_QEMU, NULL);
	const struct sandbox_bind binds[] = {
		{ .source = LAYOUT_VM, .writable = true },
		{ .source = qemu },
		{ .source = "/dev/kvm", .writable = true },
	};
	/* The supervisor puts /dev/kvm out of reach of an emulated VM. */
	bool kvm = access("/dev/kvm", R_OK | W_OK) == 0;
	const struct sandbox sandbox = {
		.runs_programs = true,
		.binds = binds,
		.bind_count = ARRAY_LEN(binds) - (kvm ? 0 : 1),
	};

	if (!qemu)
		return err_sys(err, "only a VM's supervisor can run this program");
	if (sandbox_enter(&sandbox, err) < 0)
		return err_wrap(err, "cannot confine QEMU");
	argv[0] = qemu;
	execv(qemu, argv);
	return err_sys(err, "cannot run %s", qemu);
}

int main(int argc, char **argv)
{
	struct err err;

	(void)argc;
	become_qemu(argv, &err);
	return say_failure(&err, 1);
}
