/*
 * The clone as a project's layer holds it, and its way into a task's clone.
 *
 * The layer has the working trees. Of each .git it keeps only the index, what setup put there, and
 * a note of what is checked out. Every task writes the rest anew, so no ref, object or setting of
 * the build's reaches it. request is a GUEST_CLONE, and the caller already runs as user.
 */
#pragma once

#include "common/wire/msg.h"
#include "images/guest/system/user.h"

/* For the layer's build, with the request that made the clone at top. */
int layer_before_setup(const struct msg *request, const struct user *user, const char *top,
		       struct err *err);
int layer_keep(const struct msg *request, const struct user *user, const char *top,
	       struct err *err);

/* The rest is for a new clone. repo is its top or a submodule. */

/* Whether repo has files from the layer, which are yet to be brought up to date. */
bool layer_has(const char *repo);

/* Empties the layer's submodules that the request lacks. Comes before any checkout. */
int layer_drop_modules(const struct msg *request, const char *top, struct err *err);

/* Checks out commit over the layer's files, and gives the new .git what setup had added to it. */
int layer_check_out(const struct msg *request, const struct user *user, const char *repo,
		    const char *commit, struct err *err);
