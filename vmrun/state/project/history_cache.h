/*
 * Remembers which packs of the base store hold a commit's history and nothing else, so that the
 * next launch need not copy it again. Each history is a file, base.git/histories/CUT-COMMIT, that
 * lists the packs. CUT is a hash of the checkout's shallow boundaries, since a deepened checkout
 * has more history behind the same commit. Every function needs the import lock.
 */
#pragma once

#include "common/base/strv.h"
#include "common/text/units.h"
#include "vmrun/state/project/project.h"

/* How much is kept for later launches, of the packs that no task uses. */
#define HISTORY_CACHE_PACKS_MAX 32
#define HISTORY_CACHE_BYTES_MAX (2 * GIB)

/* Appends the commits that have a cached history, sorted. */
int history_cache_list(const struct project *project, const char *cut, struct strv *commits,
		       struct err *err);

/* Fills an empty list with the packs, oldest first. Returns false if that history is not there. */
bool history_cache_read(const struct project *project, const char *cut, const char *commit,
			struct strv *packs);

int history_cache_write(const struct project *project, const char *cut, const char *commit,
			const struct strv *packs, struct err *err);

/* Removes the packs that no task uses, except those of the most recently used histories. */
int history_cache_prune(const struct project *project, struct err *err);
