/* Makes the clone on a forked disk the new task's own. */
#pragma once

#include "common/base/err.h"

/*
 * In git_dir and its submodules, replaces the setting user.email = old_email, and removes the locks
 * of the gits that ran at the moment of the fork. No git may be running.
 */
int forked_adopt_clone(const char *git_dir, const char *old_email, const char *email,
		       struct err *err);
