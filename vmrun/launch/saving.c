#include "vmrun/launch/saving.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "vmrun/control/control.h"
#include "vmrun/host/qemu.h"
#include "vmrun/project/latest.h"
#include "vmrun/store/task_record.h"

#define MOUNT_TIMEOUT_MS (5 * 60 * 1000)

static int save(struct control *control, const struct task *task, struct err *err)
{
	AUTO(msg_free) struct msg answer = { 0 };

	if (control_call_guest(control, &(struct msg){ .type = GUEST_SAVE }, &answer,
			       GUEST_SAVE_TIMEOUT_MS, err) < 0)
		return -1;
	return latest_confirm(&task->project, task->name, &answer, err);
}

int saving_request(const struct places *places, const char *name, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, name, &task, err) < 0)
		return -1;
	if (control_connect(places, name, &control, err) < 0)
		return err->code == ESRCH ? 0 : -1;
	return save(&control, &task, err);
}

static int boot_and_save(const struct places *places, const struct task *task, int lock,
			 struct control *control, struct err *err)
{
	if (qemu_check(err) < 0 ||
	    control_launch(places, task, lock, BOOT_RESCUE, control, err) < 0 ||
	    control_call(control, &(struct msg){ .type = CONTROL_SHARE_BASE }, NULL, err) < 0 ||
	    control_call_guest(control, &(struct msg){ .type = GUEST_RESCUE }, NULL,
			       MOUNT_TIMEOUT_MS, err) < 0)
		return -1;
	return save(control, task, err);
}

int saving_rescue(const struct places *places, struct task *task, int lock, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	int result = boot_and_save(places, task, lock, &control, err);

	control_abandon(&control);
	if (result < 0)
		return -1;
	task->unsaved = false;
	str_replace(&task->save_error, NULL);
	return task_record_write(task, err);
}

int saving_failed(const char *task, const char *why, struct err *err)
{
	err_set(err, "the work of task %s could not be saved: %s", task, why);
	return err_hint(
		err,
		"Its disk is kept. Try 'vmrun resume %s' or 'vmrun rescue [--tar FILE] %s', or "
		"give it up with 'vmrun discard --force %s'.",
		task, task, task);
}
