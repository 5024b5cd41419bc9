/* Copies Git LFS content into the base store, where no prune in the checkout can reach it. */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/project/libgit.h"

/* A checkout, or a submodule of one, and a commit of it that repo has. */
struct large_source {
	const struct checkout *checkout;
	const struct checkout_shape *shape;
	git_repository *repo;
	const char *commit;
	const char *prefix; /* put before the paths that are reported */
};

/* Where git-lfs keeps a checkout's content. The caller frees it. */
char *large_storage_dir(const struct checkout *checkout, const struct checkout_shape *shape);

/* A quick guess, by the top .gitattributes and by git-lfs's folder. */
bool large_is_used(const struct large_source *source);

/* Gives task what the commit's pointers name. Appends to missing the files that have no content. */
int large_import(const struct project *project, const char *task, const struct large_source *source,
		 struct strv *missing, struct err *err);
