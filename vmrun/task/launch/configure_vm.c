/* The size and the accelerator of a task's VM, which depend on the machine that runs it. */
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "vmrun/task/launch/configure.h"
#include "vmrun/vm/host/kvm.h"
#include "vmrun/vm/host/qemu.h"

#define KVM_CPUS_DEFAULT 2

/* Rounds down to mebibytes. A given value above max is refused; a default is reduced. */
static int use_size(const struct settings *settings, enum setting_key key, uint64_t min,
		    uint64_t max, uint64_t *bytes, struct err *err)
{
	const struct setting *given = settings_last(settings, key);

	if (given && (given->number < min || given->number > max))
		return err_set(err, "%s must be from %s to %s on this machine", given->origin,
			       units_size(min).text, units_size(max).text);
	*bytes = MIN(settings_number(settings, key), max) / MIB * MIB;
	return 0;
}

int configure_sizes(const struct settings *settings, struct task *task, struct err *err)
{
	task->vm.cpus = settings_number(settings, SETTING_CPUS); /* if 0, choose_cpus() sets it */
	/* Another machine checks the memory again, against its own. */
	if (use_size(settings, SETTING_MEMORY, SETTING_MEMORY_MIN,
		     task->machine ? VM_DISK_MAX : vm_memory_max(), &task->vm.memory_bytes,
		     err) < 0)
		return -1;
	return use_size(settings, SETTING_DISK, MIB, VM_DISK_MAX, &task->vm.disk_bytes, err);
}

/*
 * Emulation can hang with several CPUs, so a task that leaves KVM drops to EMULATED_CPUS. It gets
 * its old number back when it returns to KVM.
 */
static void choose_cpus(struct task *task, bool kvm)
{
	if (task->vm.cpus == 0) {
		task->vm.cpus =
			MIN(kvm ? KVM_CPUS_DEFAULT : EMULATED_CPUS, sysconf(_SC_NPROCESSORS_ONLN));
	} else if (task->vm.kvm && !kvm) {
		task->kvm_cpus = task->vm.cpus;
		task->vm.cpus = EMULATED_CPUS;
	} else if (kvm && task->kvm_cpus > 0) {
		task->vm.cpus = task->kvm_cpus;
		task->kvm_cpus = 0;
	}
}

int configure_accel(const char *accel, struct task *task, struct err *err)
{
	bool kvm;

	if (settings_check_option("accel", accel, err) < 0 || kvm_choose(accel, &kvm, err) < 0)
		return -1;
	choose_cpus(task, kvm);
	task->vm.kvm = kvm;
	if (!kvm && str_eq(accel, "auto"))
		say("warning: no KVM (see 'vmrun doctor'); emulation is slower, and not a boundary "
		    "that QEMU vouches for");
	return 0;
}

static int resize(const struct settings *options, struct vm_spec *vm, struct err *err)
{
	const struct setting *disk = settings_last(options, SETTING_DISK);

	if (settings_last(options, SETTING_MEMORY) &&
	    use_size(options, SETTING_MEMORY, SETTING_MEMORY_MIN, vm_memory_max(),
		     &vm->memory_bytes, err) < 0)
		return -1;
	if (disk && disk->number < vm->disk_bytes) {
		err_set(err, "%s: a disk can only grow, and this one has %s", disk->origin,
			units_size(vm->disk_bytes).text);
		return err_hint(err, "It takes space on this machine only as it is written.");
	}
	return disk ? use_size(options, SETTING_DISK, vm->disk_bytes, VM_DISK_MAX, &vm->disk_bytes,
			       err)
		    : 0;
}

int configure_vm_again(const struct settings *options, struct task *task, struct err *err)
{
	const struct setting *accel = settings_last(options, SETTING_ACCEL);
	const struct setting *cpus = settings_last(options, SETTING_CPUS);

	if (resize(options, &task->vm, err) < 0 || qemu_check(err) < 0 ||
	    configure_accel(accel ? accel->text : vm_accel_name(&task->vm), task, err) < 0)
		return -1;
	if (cpus) {
		task->vm.cpus = cpus->number;
		task->kvm_cpus = 0;
	}
	return 0;
}
