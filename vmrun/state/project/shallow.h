/*
 * Where history is cut off: the `shallow` file of each task's part of the base store, and those of
 * base.git and clone.git, which hold for all the parts together. Writers need the import lock.
 */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/project/project.h"

/* Appends the ids of those commits, for one task. */
int shallow_read(const struct project *project, const char *task, struct strv *commits,
		 struct err *err);

/* After a task has gained packs: lists those of boundaries that it has without their parents. */
int shallow_add(const struct project *project, const char *task, const struct strv *boundaries,
		struct err *err);

/* Before packs go that no task has: lists the commits whose parents are only in such packs. */
int shallow_settle(const struct project *project, struct err *err);
