/* Copies Git LFS content into the base store, out of reach of `git lfs prune` in the checkout. */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/project/libgit.h"

/* A commit in repo, and the checkout or submodule that has its LFS content. */
struct lfs_source {
	const struct checkout *checkout;
	const struct checkout_shape *shape;
	git_repository *repo;
	const char *commit;
	const char *prefix; /* put before the paths that are reported */
};

/* Where git-lfs keeps a checkout's content. The caller frees it. */
char *lfs_storage_dir(const struct checkout *checkout, const struct checkout_shape *shape);

/* A quick guess, by the top .gitattributes and by git-lfs's folder. */
bool lfs_is_used(const struct lfs_source *source);

/*
 * Links the commit's LFS content into the task's base. Appends to missing the paths whose content
 * is nowhere.
 */
int lfs_import(const struct project *project, const char *task, const struct lfs_source *source,
	       struct strv *missing, struct err *err);
