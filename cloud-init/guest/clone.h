/* The guest's repository. Its .git is written by hand, as every git is slow under emulation. */
#pragma once

#include "cloud-init/guest/user.h"
#include "common/wire/msg.h"

/*
 * Carries out a GUEST_CLONE in repo, borrowing from base_objects. The caller is already that user.
 * Never touches a repository that exists.
 */
int clone_create(const struct msg *request, const struct user *user, const char *repo,
		 const char *base_objects, struct err *err);

/* Whether the clone lacks objects that nobody can supply. */
bool clone_is_partial(const char *repo);
