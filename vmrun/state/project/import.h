/* Gives a task what one commit of the checkout reaches, and nothing else, by way of the store. */
#pragma once

#include "vmrun/state/project/project.h"

/* A long history is split this many commits behind its tip, so that few rewrites copy it again. */
#define IMPORT_SETTLED_COMMITS 256
/* How far back to look for a commit whose history is already in the store. */
#define IMPORT_SEARCH_COMMITS_MAX 65536
/* A history that has this many packs is not built on: its newer half is copied again, as one. */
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

/* Takes that lock for bases_adopt(), if this task needs it. */
int import_adopt(const struct project *project, const char *task, struct err *err);
