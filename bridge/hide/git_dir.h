/*
 * What shows of a git folder: only what git needs to read history and status. Reflogs, FETCH_HEAD,
 * hooks, backups and whatever other tools leave there may all quote a credential.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a folder is laid out as git's own, whatever its name. */
bool git_dir_is_one(int dir_fd);
/* These two are about such a folder. A linked worktree's keeps only its own HEAD and index. */
bool git_dir_is_linked(int dir_fd);
bool git_dir_uses_reftable(int dir_fd); /* false if it is linked */

/* These take a path from the top of a git folder, whose parents all show. No I/O. */
bool git_dir_shows(const char *const *names, size_t count, bool is_dir);
bool git_dir_is_config(const char *const *names, size_t count);
/* Whether a further git folder, a submodule's, may stand there. */
bool git_dir_may_nest(const char *const *names);
