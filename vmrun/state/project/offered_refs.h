/*
 * The refs of the user's that the host shows a task as its origin's, so that `git fetch --prune`
 * keeps them and a push leaves out what they reach. They are no work of the task's, so they are not
 * in the bare clone, but in bases/TASK/offered, as lines of "ID NAME":
 *
 *   refs/heads/B     the user's origin/B
 *   refs/tags/T      each tag
 *   refs/offered/ID  each commit whose history was copied for a branch or a tag, now or earlier
 */
#pragma once

#include "vmrun/state/project/refs.h"

#define OFFERED_TIPS_FOLDER "refs/offered/"

struct offered_refs {
	bool is_known;        /* false if the user's refs were not read */
	struct ref_list refs; /* the branches and the tags */
	struct strv tips;
};

/* Appends those whose names start with prefix. */
int offered_refs_read(const struct project *project, const char *task, const char *prefix,
		      struct ref_list *out, struct err *err);

/* Replaces the branches and the tags, and adds to the tips. Takes the project's lock itself. */
int offered_refs_write(const struct project *project, const char *task,
		       const struct offered_refs *offered, struct err *err);

void offered_refs_free(struct offered_refs *offered);
