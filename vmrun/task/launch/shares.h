/* Checks the folders that a user asks to share, and warns if a task would see too much. */
#pragma once

#include "vmrun/state/checkout/checkout.h"
#include "vmrun/state/store/task.h"

#define SHARES_MAX 256

/* Adds a share as the user wrote it, [NAME=]DIR. Adding the same share again does nothing. */
int shares_add(struct shares *shares, const char *spec, struct err *err);

/*
 * Takes out each share whose folder has gone, and says so. A path that has gained a symlink counts
 * as gone: an agent may have made the link, to a folder that nobody chose to share.
 */
void shares_drop_missing(struct shares *shares);

/*
 * Fails if a share from index first on holds HOME, unless task->share_home is set. On a terminal it
 * asks, and a yes sets task->share_home.
 */
int shares_confirm_home(struct task *task, size_t first, struct err *err);

/* Warns of files in the task's base commit that its globs would hide. */
void shares_warn_of_committed(const struct checkout *checkout, const struct task *task);
