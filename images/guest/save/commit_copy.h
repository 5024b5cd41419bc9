/* Makes copies of commits that the host could not take as they are. */
#pragma once

#include <stdint.h>

#include "images/guest/save/save_repo.h"

#define REWRITE_COMMITS_MAX 1000

struct rewrite {
	const struct vault *vault;
	bool cuts_history;   /* each parent that is not copied becomes a root, with its files */
	uint64_t file_max;   /* if set, larger files are dropped, and those that git refuses */
	struct tips copies;  /* each named by the id of its original */
	struct strv dropped; /* the paths of the larger files */
};

/*
 * commits has the lines of `git rev-list --topo-order --reverse --parents`. A copy keeps the
 * message and the date, and is the same each time.
 */
int rewrite_commits(struct rewrite *rewrite, const struct strv *commits, struct err *err);

void rewrite_free(struct rewrite *rewrite);
