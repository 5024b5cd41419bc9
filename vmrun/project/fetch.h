/* Brings a task's branches into the checkout, changing only objects and refs/remotes/vmrun/. */
#pragma once

#include "vmrun/project/refs.h"

/*
 * Makes refs/remotes/vmrun/TASK/ mirror the task's branches, and appends to changed each one that
 * this created, moved or (with an empty id) removed, by its name within the task.
 */
int fetch_task(const struct project *project, const struct checkout *checkout, const char *task,
	       struct ref_list *changed, struct err *err);

/* Appends the task's branches as the checkout last fetched them. */
int fetch_read_fetched(const struct checkout *checkout, const char *task, struct ref_list *out,
		       struct err *err);

/* Gives the checkout back a commit of its own, with its history, if it has pruned any of that. */
int fetch_restore(const struct project *project, const struct checkout *checkout,
		  const char *commit, struct err *err);
