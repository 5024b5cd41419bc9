/* Makes the task's clone and its submodules. The caller already runs as user. */
#pragma once

#include "common/wire/msg.h"
#include "images/guest/system/user.h"

/* Carries out a GUEST_CLONE in repo, borrowing from base_objects. Fails if repo has a .git,
 * unless that came from the project's layer. */
int clone_create(const struct msg *request, const struct user *user, const char *repo,
		 const char *base_objects, struct err *err);

/*
 * Stages each new file of a dirty start that git ignores, as the user has done with `git add -f`.
 * Otherwise no save would take it. Comes once the clone has the user's ignore rules.
 */
int clone_stage_ignored(const struct msg *request, const struct user *user, const char *repo,
			struct err *err);

/* Carries out a GUEST_SEND: moves origin/base to a new commit. */
int clone_move_base(const struct msg *request, const struct user *user, const char *repo,
		    struct err *err);
