/*
 * Each task's part of the base store: what the commits that it was given reach, and nothing else.
 * So no later change to the user's refs can make it hold too much. STATE/projects/ID/bases/TASK is
 * laid out like the base store, with objects/ and shallow, and its files are hard links. It is made
 * before the task's object folder, and removed after it.
 */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/project/project.h"

/* The folder that a task is served from. The caller frees it. */
char *bases_dir(const struct project *project, const char *task);

/* Appends the folders of all tasks. */
int bases_list(const struct project *project, struct strv *dirs, struct err *err);

/*
 * A task that an earlier release stored could read the whole store, and its disk may rely on any of
 * it. Gives each such task all that is there now. Needs the import lock.
 */
int bases_adopt(const struct project *project, struct err *err);

/* These three need it too. The second gives task all the objects that from has. */
int bases_create(const struct project *project, const char *task, struct err *err);
int bases_inherit(const struct project *project, const char *task, const char *from,
		  struct err *err);
int bases_add_packs(const struct project *project, const char *task, const struct strv *packs,
		    struct err *err);

/* Needs the project's lock. */
int bases_remove(const struct project *project, const char *task, struct err *err);

/* link(), but it is no error if to exists. */
int bases_link(const char *from, const char *to, struct err *err);
