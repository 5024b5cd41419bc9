/*
 * Copies what the user's branches and tags need beyond a task's base, into packs of their own. Such
 * a pack holds only what those refs reach now, so a task that starts from this one does not inherit
 * it. Every function needs the import lock.
 */
#pragma once

#include "common/text/units.h"
#include "vmrun/state/checkout/branches.h"
#include "vmrun/state/project/import.h"
#include "vmrun/state/project/libgit.h"

/* Of the refs that the base does not reach, this many different commits get their history. */
#define OFFERED_TIPS_MAX 32
#define OFFERED_BYTES_MAX (64 * MIB)
#define OFFERED_MEASURE_TIMEOUT_MS 2000
/* If that is too much, only the main branches do, within these. */
#define OFFERED_MAIN_BYTES_MAX GIB
#define OFFERED_MAIN_MEASURE_TIMEOUT_MS 10000

struct offered_objects {
	const struct project *project;
	const char *task;
	const struct import_source *source; /* whose base the task has */
	struct git from;
	git_odb *odb; /* the task's base */
};

/* Fills in from and odb. Call offered_objects_close() even if it fails. */
int offered_objects_open(struct offered_objects *objects, struct err *err);
void offered_objects_close(struct offered_objects *objects);

/* If the task has a commit, it has that commit's history too. */
bool offered_objects_has(const struct offered_objects *objects, const char *id);

/* Copies the histories of as many branches as the limits allow, and appends their commits. */
int offered_objects_copy_histories(struct offered_objects *objects, const struct branches *branches,
				   struct strv *tips, struct err *err);

/* Copies tag objects, whose commits the task has. ids has one on each line. */
int offered_objects_copy_tags(struct offered_objects *objects, const struct buf *ids,
			      struct err *err);
