#include "vmrun/task/launch/from_task.h"

#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/wire/guest.h"
#include "vmrun/state/project/location.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/task_checkout.h"
#include "vmrun/task/client/save.h"

int from_task_prepare(const struct places *places, const char *dir, struct checkout *checkout,
		      struct task *new_task, struct err *err)
{
	AUTO(task_free) struct task task = { 0 };

	if (task_read(places->state, new_task->from, &task, err) < 0)
		return -1;
	if (dir && task_checkout_open_at(&task, dir, checkout, err) < 0)
		return err_hint(err, "Leave --repo out, or name a worktree of %s", task.repo);
	if (!dir && task_checkout_open_own(&task, checkout, err) < 0)
		return -1;
	if (!task.launched)
		return err_set(err, "task %s has not started, so it has no work yet", task.name);
	saving_refresh(places, &task, clock_deadline(GUEST_SAVE_TIMEOUT_MS));
	project_at(places->state, task.project.id, &new_task->project);
	if (location_note(&task.project, checkout, err) < 0)
		return -1;
	if (seed_read_base(&task.project, task.name, &new_task->base, err) < 0)
		return -1;
	if (task.base && !new_task->base) {
		err_set(err, "task %s has only its logs left", task.name);
		return err_hint(err, "Start at the commit that it did with: vmrun run --base %s",
				task.base);
	}
	return 0;
}
