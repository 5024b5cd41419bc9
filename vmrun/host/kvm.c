#include "vmrun/host/kvm.h"

#include <cpuid.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdbool.h>
#include <sys/ioctl.h>

#include "common/base/cleanup.h"

#define CPUID_VMX (1U << 5) /* leaf 1, in ecx */
#define CPUID_SVM (1U << 2) /* leaf 0x80000001, in ecx */

static bool cpu_has(unsigned leaf, unsigned ecx_bit)
{
	unsigned eax, ebx, ecx, edx;

	return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) && (ecx & ecx_bit);
}

int kvm_check(struct err *err)
{
	AUTO_FD int kvm = -1;
	AUTO_FD int vm = -1;

	/* Some hosts have a /dev/kvm without these. It makes VMs, in which no stock kernel boots.
	 */
	if (!cpu_has(1, CPUID_VMX) && !cpu_has(0x80000001, CPUID_SVM)) {
		err_set(err, "the CPU offers neither VT-x nor AMD-V");
		return err_hint(
			err,
			"Turn it on in the firmware or, in a VM, turn on nested virtualisation.");
	}
	kvm = open("/dev/kvm", O_RDWR | O_CLOEXEC);
	if (kvm < 0) {
		err_sys(err, "cannot open /dev/kvm");
		if (err->code == EACCES)
			return err_hint(err, "Run 'sudo adduser $USER kvm', and log in again.");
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
