/* The boot of a clean VM, which saves the work on a task's disk. */
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "vmrun/state/link/errand.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/task/client/collect.h"
#include "vmrun/task/client/save.h"
#include "vmrun/task/launch/launch.h"
#include "vmrun/vm/host/qemu.h"

#define MOUNT_TIMEOUT_MS (5 * 60 * 1000)

static int boot_and_save(const struct places *places, struct task *task, int lock,
			 struct control *control, struct err *err)
{
	AUTO(msg_free) struct msg rescue = { .type = GUEST_RESCUE };

	msg_add_list(&rescue, "limit", strv_array(&task->vm.limits));
	if (qemu_check(err) < 0 ||
	    control_launch(places, ROLE_RESCUE, task->name, lock, control, err) < 0 ||
	    control_call(control, &(struct msg){ .type = CONTROL_SHARE_BASE }, NULL, err) < 0 ||
	    control_call_guest(control, &rescue, NULL, MOUNT_TIMEOUT_MS, err) < 0)
		return -1;
	return saving_request_on(control, task, clock_deadline(GUEST_SAVE_TIMEOUT_MS), err);
}

/* A save that fails may still have taken part of the work, so that is collected too. */
static int rescue_away(const struct places *places, struct task *task, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_RESCUE };
	struct err ignored;

	msg_add_list(&request, "limit", strv_array(&task->vm.limits));
	if (errand_call(places, task, &request, NULL, NULL, err) == 0)
		return collect_work(places, task, NULL, err) < 0 ? -1
								 : task_record_write(task, err);
	if (err->code != LINK_UNREACHABLE)
		collect_work(places, task, NULL, &ignored);
	return -1;
}

int launch_rescue(const struct places *places, struct task *task, int lock, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	int result;

	if (task_is_away(task))
		return rescue_away(places, task, err);
	result = boot_and_save(places, task, lock, &control, err);
	control_abandon(&control);
	if (result < 0)
		return -1;
	task->unsaved = false;
	str_replace(&task->save_error, NULL);
	return task_record_write(task, err);
}
