/*
 * Walks the commits in one task's object folder, which the guest wrote. A walk ends where the
 * user's history begins, so its cost depends neither on that history nor on the other tasks.
 */
#pragma once

#include "common/base/strset.h"
#include "vmrun/state/project/libgit.h"

struct commits {
	struct strset ids;
	size_t journal_entries; /* how many of them only record a save */
};

int commits_open(const struct project *project, const char *task, git_odb **out, struct err *err);

bool commits_exist(git_odb *objects, const char *id);

/* Adds those that tip reaches. */
int commits_add(struct commits *commits, git_odb *objects, const char *tip, struct err *err);

static inline bool commits_have(const struct commits *commits, const char *id)
{
	return strset_has(&commits->ids, id);
}

void commits_free(struct commits *commits);
