/*
 * Decides which of a repository's commits are the task's work. A commit is work if it was made
 * during the task, and no commit that is already safe reaches it.
 */
#pragma once

#include <time.h>

#include "common/base/strset.h"
#include "images/guest/save/save_repo.h"

#define REFLOG_FOLDER "reflog/"

/* The commits to choose from. */
struct candidates {
	struct save_git git;
	struct timespec start;  /* of the task */
	bool drops_old_history; /* history from before the task stays behind, so copies are saved */

	struct ref_list named;
	struct ref_list from_reflogs; /* saved only if no other candidate reaches them */
	struct strset own;            /* ids that the task made, whatever their dates say */
};

/* Adds the commits in the reflogs, as PREFIXreflog/ID. */
int new_commits_add_reflogs(struct candidates *candidates, const struct remotes *remotes,
			    const char *prefix, struct err *err);

/* Appends the candidates that are work to saved, and adds their ids to safe. */
int new_commits_select(struct candidates *candidates, struct strset *safe, struct ref_list *saved,
		       struct err *err);

void candidates_free(struct candidates *candidates);
