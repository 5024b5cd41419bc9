/* Lets a task push a branch again after it has rebased it onto a commit that the user sent. */
#pragma once

#include "images/guest/system/user.h"

/*
 * From now on, `git push` on a branch that the task has already pushed replaces the host's. That
 * loses nothing, since the host keeps each replaced tip. The caller already runs as user.
 */
int rebased_push_allow(const struct user *user, const char *repo, struct err *err);
