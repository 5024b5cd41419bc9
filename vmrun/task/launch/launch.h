/* Takes a task from its record to a running command. */
#pragma once

#include "vmrun/state/project/seed.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/launch/network_access.h"

struct launch {
	const struct places *places;
	struct task *task;
	bool terminal;               /* the command gets one */
	const struct msg *user_data; /* a GUEST_USER_DATA for this boot, or NULL */
	size_t standby_wanted; /* VMs of its kind to leave waiting; 0 to replace only those spent */
	size_t standby_spent;
	struct network_access access; /* the caller prepares it, if the task has secrets */
	struct control control;       /* afterwards: joined to the command's session */
};

/* For a task that is not stored yet, and its seed. If this fails, nothing of the task is left. */
int launch_new(struct launch *launch, struct seed *seed, struct err *err);

/* For a task with a disk, which the caller owns through lock. */
int launch_again(struct launch *launch, int lock, struct err *err);

void launch_free(struct launch *launch);
