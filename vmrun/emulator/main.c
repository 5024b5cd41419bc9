/*
 * vmrun-qemu: what libvirt runs in QEMU's place, and libguestfs too, as WORKSPACE_QEMU. It enters
 * a sandbox and there becomes the real QEMU.
 */
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/os/program.h"
#include "common/text/say.h"
#include "images/disk/workspace.h"
#include "vmrun/domain/layout.h"
#include "vmrun/emulator/confine.h"
#include "vmrun/host/qemu.h"

/* QEMU's own seccomp filter. libvirt asks for the same by itself; libguestfs does not. */
#define OWN_FILTER "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"

static bool has_guest(const char *const *args)
{
	while (*args && !str_eq(*args, "-kernel"))
		args++;
	return *args;
}

static int become(const char *const *ours, const char *const *args, struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	strv_extend(&argv, ours);
	strv_extend(&argv, args);
	execv(*ours, (char *const *)strv_array(&argv));
	return err_sys(err, "cannot run %s", *ours);
}

static int run_vm(const char *const *args, struct err *err)
{
	AUTO_FREE char *qemu = realpath(LAYOUT_QEMU, NULL);

	if (!qemu)
		return err_sys(err, "only a VM's supervisor can run this program");
	if (confine_vm(qemu, has_guest(args), WALL_ALL, err) < 0)
		return -1;
	return become(ARGV(qemu), args, err);
}

static int run_appliance(const char *const *args, struct err *err)
{
	AUTO_FREE char *found = program_find(QEMU_PROGRAM, QEMU_PACKAGE, err);
	AUTO_FREE char *qemu = found ? realpath(found, NULL) : NULL;

	if (!qemu)
		return found ? err_sys(err, "cannot find %s", found) : -1;
	if (confine_appliance(qemu, WALL_ALL, err) < 0)
		return -1;
	/* Given exactly /tmp, QEMU would put the appliance's overlay in /var/tmp. */
	setenv("TMPDIR", WORKSPACE "/.", 1);
	return become(ARGV(qemu, "-sandbox", OWN_FILTER), args, err);
}

int main(int argc, char **argv)
{
	const char *const *args = (const char *const *)argv + 1;
	struct err err;

	(void)argc;
	if (str_eq(argv[0], WORKSPACE_QEMU))
		run_appliance(args, &err);
	else
		run_vm(args, &err);
	return say_failure(&err, 1);
}
