/*
 * Where a project's repository is now. A project's id comes from the repository's first path, and
 * stays the same when the user moves it.
 */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/project/project.h"

struct location {
	bool moved;              /* the first path no longer exists */
	struct strv common_dirs; /* the first path or, after a move, the later paths that exist */
};

int location_read(const struct project *project, struct location *out, struct err *err);

/*
 * Whether checkout belongs to the project's repository. After a move, any checkout counts that has
 * one of bases, the commits that the project's tasks started from.
 */
bool location_matches(const struct project *project, const struct checkout *checkout,
		      const struct strv *bases);

/* If the repository has moved, records that checkout is a place to look for it. */
int location_note(const struct project *project, const struct checkout *checkout, struct err *err);

void location_free(struct location *location);
