/* The first boot of a fork, on a snapshot of its original's disk. */
#include <time.h>

#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/state/store/task_record.h"
#include "vmrun/task/fork/fork.h"
#include "vmrun/task/launch/away/away.h"
#include "vmrun/task/launch/boot.h"

static int start_fork(struct launch *launch, struct err *err)
{
	const struct task *task = launch->task;
	AUTO(msg_free) struct msg forked = { .type = GUEST_FORKED };

	boot_add_email(&forked, "old_email", task->forked_from);
	boot_add_email(&forked, "email", task->name);
	if (boot_set_up_guest(launch, err) < 0)
		return -1;
	/* Only a warning: the disk may be full, or the clone damaged. */
	if (boot_ask_guest(launch, &forked, BOOT_SETUP_TIMEOUT_MS, "clone", err) < 0)
		say("warning: commits may still carry the name %s: %s", task->forked_from,
		    err->text);
	return boot_start_on_used_disk(launch, err);
}

static int boot_fork(struct launch *launch, struct fork_point *point, int lock, struct err *err)
{
	const struct task *task = launch->task;

	/* The host's git work is done while the VM boots. */
	if (fork_make_disk(task, point, err) < 0 ||
	    control_launch(launch->places, ROLE_TASK, task->name, lock, &launch->control, err) <
		    0 ||
	    fork_refs_write(&task->project, task->name, task->forked_from, &point->refs, err) < 0)
		return -1;
	return start_fork(launch, err);
}

int launch_stored_fork(struct launch *launch, int lock, struct err *err)
{
	struct task *task = launch->task;

	boot_reset_outcome(task);
	if (task_record_write(task, err) == 0 &&
	    control_launch(launch->places, ROLE_TASK, task->name, lock, &launch->control, err) ==
		    0 &&
	    start_fork(launch, err) == 0)
		return 0;
	return boot_fail(launch, err);
}

int launch_fork(struct launch *launch, struct err *err)
{
	AUTO(fork_point_free) struct fork_point point = FORK_POINT_INIT;
	struct task *task = launch->task;
	AUTO_FD int lock = -1;

	if (task->machine)
		return away_launch_fork(launch, err);
	if (fork_take_snapshot(launch->places, task, &point, err) < 0)
		return -1;
	boot_reset_outcome(task);
	task->created_s = time(NULL);
	lock = task_create(launch->places->state, task, err);
	if (lock < 0)
		return -1;
	if (boot_fork(launch, &point, lock, err) == 0)
		return 0;
	boot_fail(launch, err);
	boot_clear_failed(launch, lock);
	return -1;
}
