/*
 * Where a project's repository is now. The project is named after the place where it was at first,
 * and keeps that name when the user moves it.
 */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/project/project.h"

struct location {
	bool moved;              /* nothing is left at the first place */
	struct strv common_dirs; /* that place or, once it has moved, the later ones; all exist */
};

int location_read(const struct project *project, struct location *out, struct err *err);

/*
 * Whether checkout is of the project's repository. Once that has moved, so is one that has any of
 * bases, the commits that the project's tasks started from.
 */
bool location_matches(const struct project *project, const struct checkout *checkout,
		      const struct strv *bases);

/* If the repository has moved, records that checkout is a place to look for it. */
int location_note(const struct project *project, const struct checkout *checkout, struct err *err);

void location_free(struct location *location);
