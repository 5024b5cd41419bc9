/*
 * Puts what the host offers besides commits into the clone and its submodules: the user's branches,
 * tags and ignore rules. The caller already runs as user.
 */
#pragma once

#include "common/wire/msg.h"
#include "images/guest/system/user.h"

/* For a GUEST_CLONE, once the repositories are there. Replaces packed-refs, and starts no git. */
int offered_install(const struct msg *request, const struct user *user, const char *repo,
		    struct err *err);

/* For a GUEST_SEND. A ref that the task has moved, or has checked out, stays as it is. */
int offered_update(const struct msg *request, const struct user *user, const char *repo,
		   struct err *err);
