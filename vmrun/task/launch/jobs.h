/* Runs several jobs side by side, each in a fork of this process. */
#pragma once

#include <stddef.h>

#include "vmrun/task/terminal/signals.h"

#define JOBS_MAX 64
#define JOB_NOT_BEGUN (-1)

struct jobs {
	size_t count;   /* at most JOBS_MAX */
	size_t at_once; /* how many may run at a time */
	/*
	 * Runs in the fork, which has none of our descriptors but the standard ones, and returns
	 * its exit status. Ctrl-C and the like are left to the caller.
	 */
	int (*run)(size_t index, void *context);
	void *context;

	int statuses[JOBS_MAX]; /* the result: as from spawn_wait(), or JOB_NOT_BEGUN */
};

/*
 * Begins the jobs in order, and returns 0 once all have ended. If a signal comes first, kills them
 * and returns its number. No job outlives this, even when it returns -1.
 */
int jobs_run(struct jobs *jobs, const struct signals *signals, struct err *err);

/* How many VMs to boot at a time unless the user says: half the CPUs, but from 2 to 4. */
size_t jobs_default_at_once(void);
