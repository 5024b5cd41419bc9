/*
 * The commits of one repository that may or may not be work. A commit is work if it was made during
 * the task, and nothing that is safe already reaches it.
 */
#pragma once

#include <time.h>

#include "common/base/strset.h"
#include "images/guest/save/save_repo.h"

#define REFLOG_FOLDER "reflog/"

struct candidates {
	const struct vault *vault;
	const struct repo *repo;
	struct timespec start;
	bool cuts_history; /* older history stays behind, so the work is saved as copies */

	struct tips named;
	struct tips logged; /* named for their ids; saved only if no other candidate reaches them */
	struct strset made; /* the ids known to be the task's, whatever their dates say */
};

/* Adds what the reflogs hold, with prefix before each name. */
int candidates_add_logs(struct candidates *candidates, const struct remotes *remotes,
			const char *prefix, struct err *err);

/* Appends those that are work to saved, and adds them to safe, which is a set of ids. */
int candidates_choose(struct candidates *candidates, struct strset *safe, struct tips *saved,
		      struct err *err);

void candidates_free(struct candidates *candidates);
