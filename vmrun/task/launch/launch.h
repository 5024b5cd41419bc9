/*
 * Boots a task's VM, sets the guest up, and starts the command or rescues the work. If the task has
 * a machine, a launch happens there: see away/away.h.
 */
#pragma once

#include "vmrun/state/project/seed.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/launch/caller.h"
#include "vmrun/task/launch/configure.h"
#include "vmrun/task/launch/network_access.h"
#include "vmrun/task/project_layer/task_setup.h"

struct launch {
	const struct places *places;
	struct task *task;
	bool terminal;               /* the command gets a terminal */
	bool is_detached;            /* nobody is to follow its session */
	const struct msg *user_data; /* a GUEST_USER_DATA for this boot, or NULL */
	const struct msg *home;      /* for launch_new(): from home_pack(), or NULL */
	struct task_setup setup;     /* for launch_new() */
	size_t standby_wanted;       /* standby VMs to leave; 0 only replaces those used up */
	size_t standby_spent;
	struct secret_list secrets; /* from network_access_prepare() */
	struct caller caller;       /* left zeroed, the boot takes it from this process */
	struct control control;     /* after the launch, carries the command's session */

	/* Here, for a task on another machine: what that machine goes by. Either may be NULL. */
	const struct settings *settings;
	const struct recipe *agent_recipe;

	/* There: fills in the keys and caller.values, once the task is stored and its VM is
	 * booting. */
	int (*await_keys)(struct launch *launch, void *context, struct err *err);
	void *context;
};

/* For launch_new(), after configure_host(): sets launch and seed up. Both borrow from config. */
int launch_use_config(struct launch *launch, const struct config *config, struct seed *seed,
		      struct err *err);

/* Stores a new task and starts it. If this fails, nothing of the task is left. */
int launch_new(struct launch *launch, struct seed *seed, struct err *err);

/* Resumes a task that has a disk. The caller owns the task, through lock. If this fails, the record
 * is as it was, but for the size of the disk. */
int launch_again(struct launch *launch, int lock, struct err *err);

/*
 * Stores and starts a task from fork_describe(), on a snapshot of its original. If this fails,
 * nothing of the task is left.
 */
int launch_fork(struct launch *launch, struct err *err);

/* The same for a fork that has its record, disk and refs already. The caller owns it, by lock. */
int launch_stored_fork(struct launch *launch, int lock, struct err *err);

/*
 * Boots a clean VM with an overlay of the task's disk as its second drive, and saves from that. The
 * disk itself does not change. The caller owns the task, through lock.
 */
int launch_rescue(const struct places *places, struct task *task, int lock, struct err *err);

void launch_free(struct launch *launch);
