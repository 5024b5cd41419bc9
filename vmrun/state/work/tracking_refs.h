/* What `vmrun fetch` does to refs/remotes/vmrun/. It never removes the last ref to any work. */
#pragma once

#include "vmrun/state/project/refs.h"
#include "vmrun/state/store/task.h"

/*
 * Makes vmrun/TASK/ in the checkout hold each task's branches and the rest of its work, or fails
 * for all. The tasks are of one project. What an earlier task of the same name left there moves to
 * vmrun/TASK@N/. Appends to changed each ref that this created, moved or (with an empty id)
 * removed, named from vmrun/ on.
 */
int tracking_refs_update(const char *state_dir, const struct task *tasks, size_t len,
			 const struct checkout *checkout, struct ref_list *changed,
			 struct err *err);
