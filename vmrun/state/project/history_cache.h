/*
 * Which of the base store's packs hold all that a commit reaches, and nothing else: one file for
 * each, base.git/histories/CUT-COMMIT. CUT stands for the checkout's shallow boundaries, since a
 * checkout that was deepened sees more behind the same commit. These are only a cache, which saves
 * copying a history again. All of these need the import lock.
 */
#pragma once

#include "common/base/strv.h"
#include "common/text/units.h"
#include "vmrun/state/project/project.h"

/* Of the packs that no task has, so many stay for later launches. */
#define HISTORIES_SPARE_PACKS_MAX 32
#define HISTORIES_SPARE_BYTES_MAX (2 * GIB)

/* Appends the commits that have one, sorted. */
int histories_list(const struct project *project, const char *cut, struct strv *commits,
		   struct err *err);

/* Fills an empty list with the packs, oldest first. Returns false if that history is not there. */
bool histories_read(const struct project *project, const char *cut, const char *commit,
		    struct strv *packs);

int histories_write(const struct project *project, const char *cut, const char *commit,
		    const struct strv *packs, struct err *err);

/* Removes the packs that no task has, but for those of the histories that were last used. */
int histories_prune(const struct project *project, struct err *err);
