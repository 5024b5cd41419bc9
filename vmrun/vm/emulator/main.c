/*
 * vmrun-qemu: what libvirt runs in QEMU's place, and libguestfs too, as WORKSPACE_QEMU. It enters
 * a sandbox and there becomes the real QEMU.
 */
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/text/say.h"
#include "images/disk/workspace.h"
#include "vmrun/vm/domain/layout.h"
#include "vmrun/vm/emulator/confine.h"
#include "vmrun/vm/host/qemu.h"

/* QEMU's own seccomp filter. libvirt asks for the same by itself; libguestfs does not. */
#define OWN_FILTER "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"

static bool has_guest(const char *const *args)
{
	while (*args && !str_eq(*args, "-kernel"))
		args++;
	return *args;
}

static int exec_qemu(const struct installed *qemu, const char *const *ours, const char *const *args,
		     struct err *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	/* A fixed argv[0], since the supervisor finds QEMU's errors in its log by this name. */
	strv_push(&argv, QEMU_PROGRAM);
	strv_extend(&argv, strv_array(&qemu->argv) + 1);
	strv_extend(&argv, ours);
	strv_extend(&argv, args);
	unsetenv("LD_LIBRARY_PATH");
	for (size_t i = 0; i < qemu->env.len; i++)
		putenv(qemu->env.items[i]);
	execv(qemu->argv.items[0], (char *const *)strv_array(&argv));
	return err_sys(err, "cannot run %s", qemu->argv.items[0]);
}

static int run_vm(struct installed *qemu, const char *const *args, struct err *err)
{
	if (qemu_read_examined(LAYOUT_QEMU, qemu, err) < 0)
		return err_wrap(err, "only a VM's supervisor can run this program");
	if (confine_vm(qemu, has_guest(args), PROTECT_ALL, err) < 0)
		return -1;
	return exec_qemu(qemu, ARGV(NULL), args, err);
}

static int run_appliance(struct installed *qemu, const char *const *args, struct err *err)
{
	/* Like a task's guest, this one gets neither nested virtualisation nor the PMU. */
	const char *const *ours =
		ARGV("-sandbox", OWN_FILTER, "-global", "x86_64-cpu.vmx=off", "-global",
		     "x86_64-cpu.svm=off", "-global", "x86_64-cpu.pmu=off");

	if (qemu_examine(qemu, err) < 0 || confine_appliance(qemu, PROTECT_ALL, err) < 0)
		return -1;
	/* Given exactly /tmp, QEMU would put the appliance's overlay in /var/tmp. */
	setenv("TMPDIR", WORKSPACE "/.", 1);
	return exec_qemu(qemu, ours, args, err);
}

int main(int argc, char **argv)
{
	const char *const *args = (const char *const *)argv + 1;
	AUTO(installed_free) struct installed qemu = { 0 };
	struct err err;

	(void)argc;
	if (str_eq(argv[0], WORKSPACE_QEMU))
		run_appliance(&qemu, args, &err);
	else
		run_vm(&qemu, args, &err);
	return say_failure(&err, 1);
}
