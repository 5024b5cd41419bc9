/*
 * Copies a commit's history from the checkout into the base store, and links it into a task's base.
 */
#pragma once

#include "vmrun/state/project/project.h"

/*
 * A long history is split into two packs, this many commits behind its tip, so that a rebase seldom
 * makes the older pack useless.
 */
#define IMPORT_SETTLED_COMMITS 256
/* How far back to look for a commit whose history is already in the store. */
#define IMPORT_SEARCH_COMMITS_MAX 65536
/* A history of this many packs is not extended: its newer half is copied again, as one pack. */
#define IMPORT_PACKS_MAX 16

struct import_source {
	const struct checkout *checkout;
	const struct checkout_shape *shape;
	const char *base;
};

/*
 * Returns once base, and as much of its history as the checkout has, are on disk in the task's part
 * of the store. Takes both locks itself.
 */
int import_base(const struct project *project, const char *task, const struct import_source *source,
		struct err *err);

/* Returns a descriptor that holds the import lock until the caller closes it. */
int import_lock(const struct project *project, struct err *err);

/* Runs task_base_upgrade() under the import lock, if this task needs it. */
int import_upgrade_task(const struct project *project, const char *task, struct err *err);
