#include "vmrun/vm/host/kvm.h"

#include <cpuid.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"

#define CPUID_VMX (1U << 5) /* leaf 1, in ecx */
#define CPUID_SVM (1U << 2) /* leaf 0x80000001, in ecx */

static bool cpu_has(unsigned leaf, unsigned ecx_bit)
{
	unsigned eax, ebx, ecx, edx;

	return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (ecx & ecx_bit);
}

static int explain_denial(struct err *err)
{
	struct stat st;
	const struct group *group = stat("/dev/kvm", &st) == 0 ? getgrgid(st.st_gid) : NULL;

	/* EPERM comes from a cgroup; the file's mode would give EACCES. */
	if (err->code == EPERM)
		return err_hint(err, "Let this container or service use the device /dev/kvm.");
	/* Suggest only the group "kvm": joining another may bring other rights. */
	if (group && str_eq(group->gr_name, "kvm") && st.st_mode & S_IWGRP)
		return err_hint(err, "Run 'sudo usermod -aG kvm $USER', and log in again.");
	return err_hint(err,
			"Until the next boot, this lets you: sudo setfacl -m u:$USER:rw /dev/kvm");
}

static bool is_denial(const struct err *err)
{
	return err->code == EACCES || err->code == EPERM;
}

int kvm_check(struct err *err)
{
	AUTO_FD int kvm = -1;
	AUTO_FD int vm = -1;

	/* Some hosts have /dev/kvm without VT-x or AMD-V, but no stock kernel boots on it. */
	if (!cpu_has(1, CPUID_VMX) && !cpu_has(0x80000001, CPUID_SVM)) {
		err_set(err, "the CPU offers neither VT-x nor AMD-V");
		return err_hint(
			err,
			"Turn it on in the firmware or, in a VM, turn on nested virtualisation.");
	}
	kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	if (kvm < 0) {
		err_sys(err, "cannot open /dev/kvm");
		if (is_denial(err))
			return explain_denial(err);
		return err_hint(err, "Load it with: sudo modprobe %s",
				cpu_has(1, CPUID_VMX) ? "kvm-intel" : "kvm-amd");
	}
	vm = TEMP_FAILURE_RETRY(ioctl(kvm, KVM_CREATE_VM, 0));
	if (vm < 0) {
		err_sys(err, "KVM cannot create a VM");
		return err_hint(err,
				"Another hypervisor, such as VirtualBox, may be using the CPU.");
	}
	return 0;
}

int kvm_choose(const char *accel, bool *kvm, struct err *err)
{
	*kvm = !str_eq(accel, "tcg") && kvm_check(err) == 0;
	if (*kvm || str_eq(accel, "tcg") || (str_eq(accel, "auto") && !is_denial(err)))
		return 0;
	err_prepend(err, "cannot use KVM");
	return err_hint(err, "Or emulate, with --accel tcg.");
}
