/* A later boot of a task's own disk. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/task/launch/away/away.h"
#include "vmrun/task/launch/boot.h"

static int boot_again(struct launch *launch, int lock, struct err *err)
{
	boot_reset_outcome(launch->task);
	if (task_record_write(launch->task, err) < 0 ||
	    import_upgrade_task(&launch->task->project, launch->task->name, err) < 0 ||
	    control_launch(launch->places, ROLE_TASK, launch->task->name, lock, &launch->control,
			   err) < 0 ||
	    boot_set_up_guest(launch, err) < 0)
		return -1;
	return boot_start_on_used_disk(launch, err);
}

static void copy_list(struct strv *to, const struct strv *from)
{
	strv_free(to);
	strv_extend(to, strv_array(from));
}

/*
 * After a resume that failed, puts back the last result, and the settings that worked. The disk's
 * size is not among them, since the disk may have grown.
 */
static void restore_record(const struct places *places, const struct task *before)
{
	AUTO(task_free) struct task task = { 0 };
	struct err err;

	if (task_record_read(places->state, before->name, &task, &err) < 0)
		return;
	boot_copy_outcome(&task, before);
	task.vm.kvm = before->vm.kvm;
	task.vm.cpus = before->vm.cpus;
	task.kvm_cpus = before->kvm_cpus;
	task.vm.memory_bytes = before->vm.memory_bytes;
	str_replace(&task.address_range, before->address_range);
	copy_list(&task.env, &before->env);
	copy_list(&task.host_ports, &before->host_ports);
	copy_list(&task.command, &before->command);
	if (task_record_write(&task, &err) < 0)
		say("warning: %s", err.text);
}

int launch_again(struct launch *launch, int lock, struct err *err)
{
	AUTO(task_free) struct task before = { 0 };

	if (launch->task->machine)
		return away_launch_again(launch, err);
	if (task_record_read(launch->places->state, launch->task->name, &before, err) < 0)
		return -1;
	if (boot_again(launch, lock, err) == 0)
		return 0;
	boot_fail(launch, err);
	restore_record(launch->places, &before);
	return -1;
}
