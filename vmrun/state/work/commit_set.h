/*
 * A set of commits, filled by walking one task's object folder, which the guest wrote. A walk ends
 * where the user's history begins, so its cost depends neither on that history nor on other tasks.
 */
#pragma once

#include "common/base/strset.h"
#include "vmrun/state/project/libgit.h"

struct commit_set {
	struct strset ids;
	size_t journal_entries; /* how many of them only record a save */
};

int commit_set_open_objects(const struct project *project, const char *task, git_odb **out,
			    struct err *err);

bool commit_exists(git_odb *objects, const char *id);

/* Adds the task's commits that tip reaches. */
int commit_set_add(struct commit_set *commits, git_odb *objects, const char *tip, struct err *err);

static inline bool commit_set_has(const struct commit_set *commits, const char *id)
{
	return strset_has(&commits->ids, id);
}

void commit_set_free(struct commit_set *commits);
