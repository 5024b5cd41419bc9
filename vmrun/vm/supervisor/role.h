/*
 * What a VM is for: a task, a rescue, standing by, or a layer's build. main() picks the role once.
 * The rest of the supervisor reads the VM's description and calls these hooks, and never asks which
 * role it has.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/ending.h"

struct role {
	const char *name; /* as on the command line */

	/* Fills sup->vm, and sup->task if the VM has a task. operand is from the command line. */
	int (*describe)(struct supervisor *sup, const char *operand, struct err *err);

	/* The other hooks are optional. */

	/* Takes SUPERVISOR_LAUNCHER_FD, which otherwise is the first control connection. */
	int (*take_launcher)(struct supervisor *sup, struct err *err);
	/* QEMU has been asked for, so slow work no longer delays the boot. */
	int (*on_booting)(struct supervisor *sup, struct err *err);
	/* The guest takes requests. */
	void (*on_guest_ready)(struct supervisor *sup);
	/* Puts the pids, the refusals and all else that has changed on disk. */
	int (*store)(struct supervisor *sup, struct err *err);
	/* Every other process of the VM has gone. May add fields to the CONTROL_ENDED message. */
	void (*on_ended)(struct supervisor *sup, enum end_reason reason, struct msg *ended);

	bool unlimited_saves; /* saves do not count toward the rate of connections */
};

extern const struct role task_role, rescue_role, standby_role, build_role;

static inline int role_store(struct supervisor *sup, struct err *err)
{
	return sup->role->store ? sup->role->store(sup, err) : 0;
}

/* The rest is for a VM that has a task. */

/* Makes the VM that of sup->task, in whose folder its files must be by now. */
void task_role_adopt(struct supervisor *sup);

/* Notes how the last save went: either the guest's answer or the failure is NULL. */
void task_role_on_saved(struct supervisor *sup, const struct msg *answer,
			const struct err *failure);

/* Whether --rm would discard the task, if the VM ended now. */
bool task_role_will_discard(const struct supervisor *sup, enum end_reason reason);
