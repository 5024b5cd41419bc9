/* A task's place in its project: made before the guest clones, and removed when it is purged. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/project/project.h"

/*
 * Brings base, which is NULL in a repository with no commit, and its history into the base store;
 * gives the task its object folder and its base ref; and adds to clone what GUEST_CLONE must know
 * of the repository.
 */
int seed_task(const struct project *project, const struct checkout *checkout, const char *task,
	      const char *base, struct msg *clone, struct err *err);

/* Removes all of the task's refs and objects. Safe to repeat, and before or amid seed_task(). */
int seed_purge(const struct project *project, const char *task, struct err *err);
