/* Brings tasks' commits into the checkout, changing only objects and refs/remotes/vmrun/. */
#pragma once

#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/refs.h"

/* Lists refs/remotes/vmrun/ as TASK/BRANCH, sorted: for task, or for all tasks if it is NULL. */
int fetch_read_tracked(const struct git *checkout, const char *task, struct ref_list *out,
		       struct err *err);

/*
 * Copies the objects that changes need, then applies changes, which are named TASK/BRANCH. common
 * lists commits that the checkout probably has already.
 */
int fetch_refs(const struct project *project, const struct checkout *checkout,
	       const struct ref_list *changes, const struct strv *common, struct err *err);

/* Returns once the refs of a task, or of all, are on disk, even if a killed fetch wrote them. */
int fetch_sync(const struct checkout *checkout, const char *task, struct err *err);

/* Copies a commit of the user's, and its history, back to the checkout if it was pruned there. */
int fetch_restore(const struct project *project, const struct checkout *checkout,
		  const char *commit, struct err *err);
