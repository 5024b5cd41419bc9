/* Brings tasks' commits into the checkout, changing only objects and refs/remotes/vmrun/. */
#pragma once

#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/refs.h"

/* Lists the refs there, sorted and named TASK/BRANCH: those of one task, or all if that is NULL. */
int fetch_read_tracked(const struct git *checkout, const char *task, struct ref_list *out,
		       struct err *err);

/*
 * Makes changes to refs that are named so, after sending the objects that they need. common are
 * commits that the checkout probably has.
 */
int fetch_refs(const struct project *project, const struct checkout *checkout,
	       const struct ref_list *changes, const struct strv *common, struct err *err);

/* Returns once the refs of a task, or of all, are on disk, even if a killed fetch wrote them. */
int fetch_sync(const struct checkout *checkout, const char *task, struct err *err);

/* Gives the checkout back a commit of its own, with its history, if it has pruned any of that. */
int fetch_restore(const struct project *project, const struct checkout *checkout,
		  const char *commit, struct err *err);
