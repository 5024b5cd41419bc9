/* Makes copies of commits that the host could not take as they are. */
#pragma once

#include <stdint.h>

#include "images/guest/save/save_repo.h"

#define COMMIT_COPY_MAX 1000

struct commit_copier {
	const struct save_repo *save_repo;
	bool drops_old_history; /* a parent outside the list is copied as a root commit */
	uint64_t file_max; /* if set, larger files are dropped, as are names that git refuses */
	struct ref_list copies; /* from each original's id to that of its copy */
	struct strv dropped;    /* the paths of the larger files */
};

/*
 * commits has the lines of `git rev-list --topo-order --reverse --parents`. A copy keeps the
 * message and the date, and has the same id each time.
 */
int commit_copy_all(struct commit_copier *copier, const struct strv *commits, struct err *err);

void commit_copier_free(struct commit_copier *copier);
