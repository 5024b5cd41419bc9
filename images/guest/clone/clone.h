/* The guest's repository and its submodules. For each of these the caller is already the user. */
#pragma once

#include "common/wire/msg.h"
#include "images/guest/system/user.h"

/* Carries out a GUEST_CLONE in repo, borrowing from base_objects. Never touches one that exists. */
int clone_create(const struct msg *request, const struct user *user, const char *repo,
		 const char *base_objects, struct err *err);

/* Carries out a GUEST_SEND. */
int clone_move_base(const struct msg *request, const struct user *user, const char *repo,
		    struct err *err);

/* Whether the clone lacks objects that nobody can supply. */
bool clone_is_partial(const char *repo);
