/* Writes a repository's .git directly, since each git process is slow under emulation. */
#pragma once

#include "common/wire/msg.h"

/*
 * Makes repo/.git, with no HEAD yet, for a GUEST_CLONE. It borrows from base_objects, and has the
 * settings that all of our repositories share, and then the text of config.
 */
int gitdir_create(const char *repo, const struct msg *request, const char *base_objects,
		  const char *config, struct err *err);

/* The path repo/.git/name, which the caller frees. */
char *gitdir_path(const char *repo, const char *name);

/* Writes text and a newline to the file repo/.git/name. */
int gitdir_write_line(const char *repo, const char *name, const char *text, struct err *err);

/* Appends a setting to its config. */
int gitdir_add_setting(const char *repo, const char *section, const char *key, const char *value,
		       struct err *err);

/* The same for section.subsection.key. */
int gitdir_add_setting_of(const char *repo, const char *section, const char *subsection,
			  const char *key, const char *value, struct err *err);
/* The lines that those two append, which the caller frees. subsection may be NULL. */
char *gitdir_format_setting(const char *section, const char *subsection, const char *key,
			    const char *value);

/* Makes the repository shallow or partial, as the request says that the host's base store is. */
int gitdir_set_shallow_and_partial(const char *repo, const struct msg *request, struct err *err);

/* Whether the repository lacks objects that nobody can supply. */
bool gitdir_is_partial(const char *repo);
