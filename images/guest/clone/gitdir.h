/* A repository's .git, written by hand, as every git is slow under emulation. */
#pragma once

#include "common/wire/msg.h"

/*
 * Makes repo/.git, with no HEAD yet, for a GUEST_CLONE. It borrows from base_objects, and has the
 * settings that all of our repositories share, then those in config.
 */
int gitdir_create(const char *repo, const struct msg *request, const char *base_objects,
		  const char *config, struct err *err);

/* Writes one file of it, with a line end after its text. */
int gitdir_put(const char *repo, const char *name, const char *text, struct err *err);

/* Appends a setting to its config. */
int gitdir_add_setting(const char *repo, const char *section, const char *key, const char *value,
		       struct err *err);

/* Records what the request says the base store lacks, in place of what an earlier one said. */
int gitdir_set_bounds(const char *repo, const struct msg *request, struct err *err);

bool gitdir_is_partial(const char *repo);
