/* The roles of a VM that has a task: running the task's command, and rescuing its work. */
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "vmrun/state/project/save_answer.h"
#include "vmrun/state/store/events.h"
#include "vmrun/state/store/result.h"
#include "vmrun/state/store/shortage.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/state/store/teardown.h"
#include "vmrun/vm/control/protocol.h"
#include "vmrun/vm/host/kvm.h"
#include "vmrun/vm/supervisor/clients.h"
#include "vmrun/vm/supervisor/messages.h"
#include "vmrun/vm/supervisor/role.h"

void task_role_adopt(struct supervisor *sup)
{
	str_replace(&sup->vm.name, sup->task.name);
	str_replace(&sup->vm.dir, sup->task.dir);
	sup->rules = &sup->task.rules;
	sup->blocked = &sup->task.blocked;
	/* A crash leaves them in the record, but each ended with its command. */
	strv_free(&sup->task.reverse_forwards);
}

void task_role_on_saved(struct supervisor *sup, const struct msg *answer, const struct err *failure)
{
	struct task *task = &sup->task;
	struct err err;

	if (answer && save_answer_confirm(&task->project, task->name, answer, &err) < 0)
		failure = &err;
	task->unsaved = failure != NULL;
	str_replace(&task->save_error, failure ? failure->text : NULL);
	if (answer)
		save_answer_left_behind(answer, &task->left_behind);
}

bool task_role_will_discard(const struct supervisor *sup, enum end_reason reason)
{
	const struct task *task = &sup->task;

	/* Before the launch is over, the launcher may still be adding to what we would remove. */
	return task->discard_at_end && task->launched && !task->unsaved && reason != END_FAILED &&
	       messages_count_waiting(sup) == 0;
}

static int describe_task(struct supervisor *sup, const char *name, struct err *err)
{
	if (task_record_read(sup->places.state, name, &sup->task, err) < 0)
		return -1;
	task_describe_vm(&sup->task, &sup->vm);
	task_role_adopt(sup);
	return 0;
}

static int store_task(struct supervisor *sup, struct err *err)
{
	sup->task.supervisor_pid = sup->vm.supervisor_pid;
	sup->task.qemu_pid = sup->vm.qemu_pid;
	return task_record_write(&sup->task, err);
}

static int announce_task(struct supervisor *sup, struct err *err)
{
	events_write_boot(sup->event_log.fd, &sup->task);
	return clients_listen(sup, err) < 0 ? -1 : store_task(sup, err);
}

/* Writes the final record, and carries out --rm. Returns 1 if the task is gone, 0 if not, or -1. */
static int close_record(struct supervisor *sup, enum end_reason reason, struct err *err)
{
	static const enum task_state states[] = {
		[END_EXITED] = TASK_EXITED,     [END_STOPPED] = TASK_STOPPED,
		[END_TIMED_OUT] = TASK_STOPPED, [END_ABANDONED] = TASK_STOPPED,
		[END_FAILED] = TASK_CRASHED,
	};
	struct task *task = &sup->task;
	bool discard = task_role_will_discard(sup, reason);

	messages_end_turn(sup, reason != END_FAILED);
	task->state = states[reason];
	task->exit_code = reason == END_TIMED_OUT ? EXIT_TIMED_OUT : task->exit_code;
	task->ended_s = time(NULL);
	task->supervisor_pid = task->qemu_pid = 0;
	strv_free(&task->reverse_forwards);
	str_replace(&task->error, sup->error);

	/* A launcher that is still there clears a failed launch away itself, once it is done. */
	if (reason == END_ABANDONED && !task->launched)
		return teardown_purge(task, err) < 0 ? -1 : 1;
	/* The command that shows the result to the user removes the rest of the task. */
	if (discard)
		result_mark_unseen(task);
	if (task_record_write(task, err) < 0)
		return -1;
	events_write_end(sup->event_log.fd, task);
	if (!discard)
		return 0;
	return teardown_discard(task, err) < 0 ? -1 : 1;
}

static void end_task(struct supervisor *sup, enum end_reason reason, struct msg *ended)
{
	const struct task *task = &sup->task;
	struct err err;
	int discarded = close_record(sup, reason, &err);
	AUTO_FREE char *shortage = shortage_describe(task);

	if (discarded < 0 && !sup->error)
		msg_add(ended, "error", err.text);
	msg_add_u64(ended, "discarded", discarded > 0);
	msg_add_u64(ended, "stopped", reason == END_STOPPED);
	msg_add_u64(ended, "waiting", messages_count_waiting(sup));
	if (task->exit_code != NO_EXIT_CODE)
		msg_add_u64(ended, "exit_code", task->exit_code);
	if (task->save_error)
		msg_add(ended, "save_error", task->save_error);
	if (task->left_behind)
		msg_add(ended, "left_behind", task->left_behind);
	if (shortage)
		msg_add(ended, "shortage", shortage);
}

const struct role task_role = {
	.name = ROLE_TASK,
	.describe = describe_task,
	.on_booting = announce_task,
	.store = store_task,
	.on_ended = end_task,
};

static int describe_rescue(struct supervisor *sup, const char *name, struct err *err)
{
	struct vm *vm = &sup->vm;

	if (describe_task(sup, name, err) < 0)
		return -1;
	vm->rescued_disk = vm->disk;
	vm->disk = VM_SCRATCH "/clean.qcow2";
	vm->disk_has_work = false;
	/* The lack of KVM must not cost work. */
	vm->spec.kvm = vm->spec.kvm && kvm_check(err) == 0;
	if (!vm->spec.kvm)
		vm->spec.cpus = EMULATED_CPUS;
	return 0;
}

static int announce_rescue(struct supervisor *sup, struct err *err)
{
	(void)err;
	events_write(sup->event_log.fd, "rescue", json_object());
	return 0;
}

/* It stores nothing: how the rescue's VM fares says nothing about the task. */
const struct role rescue_role = {
	.name = ROLE_RESCUE,
	.describe = describe_rescue,
	.on_booting = announce_rescue,
	.unlimited_saves = true,
};
