/*
 * Git's `shallow` files, which list the commits where history is cut off. Each task's base has its
 * own. Those of base.git and clone.git cover all tasks together. Writers need the import lock.
 */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/project/project.h"

/* Appends the task's shallow commits. */
int shallow_read(const struct project *project, const char *task, struct strv *commits,
		 struct err *err);

/*
 * Call it after a task has gained packs. Each of boundaries that the task has without its parents
 * becomes shallow.
 */
int shallow_add(const struct project *project, const char *task, const struct strv *boundaries,
		struct err *err);

/*
 * Rewrites the files of base.git and clone.git from the tasks' bases. Call it before unused packs
 * are removed, since a commit may lose its parents with them.
 */
int shallow_update_store(const struct project *project, struct err *err);
