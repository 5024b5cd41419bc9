/*
 * A task's base: the part of the base store that it may read. That is what the commits that it was
 * given reach, and the refs that it was offered, and nothing else. So no later change to the user's
 * refs can expose more.
 *
 * STATE/projects/ID/bases/TASK is laid out like the base store, with objects/ and shallow, and its
 * files are hard links. It is made before the task's object folder, and removed after it.
 */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/project/project.h"

#define TASK_BASE_OFFERED "offered" /* see offered_refs.h */

/* Stands for a task while the project's layer is built. No task can have this name. */
#define TASK_BASE_OF_LAYER ".layer"

/* The folder of the task's base. The caller frees it. */
char *task_base_dir(const struct project *project, const char *task);

/* Appends the folders of all tasks. */
int task_base_list(const struct project *project, struct strv *dirs, struct err *err);

/*
 * A task that an earlier release stored has no base of its own. It could read the whole store, and
 * its disk may rely on any of it. This gives each such task a base with all that the store holds
 * now. Needs the import lock.
 */
int task_base_upgrade(const struct project *project, struct err *err);

/*
 * These need the import lock too. task_base_inherit() gives task all that the task from was given,
 * and task_base_copy() what it was offered too.
 */
int task_base_create(const struct project *project, const char *task, struct err *err);
int task_base_inherit(const struct project *project, const char *task, const char *from,
		      struct err *err);
int task_base_copy(const struct project *project, const char *task, const char *from,
		   struct err *err);
int task_base_add_packs(const struct project *project, const char *task, const struct strv *packs,
			struct err *err);

/* Needs the project's lock. */
int task_base_remove(const struct project *project, const char *task, struct err *err);

/* link(), but it is no error if to exists. */
int task_base_link(const char *from, const char *to, struct err *err);

/* The same for the file or the tree called name, if there is one. Syncs nothing. */
int task_base_link_tree(const char *from_dir, const char *to_dir, const char *name,
			struct err *err);
