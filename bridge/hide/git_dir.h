/*
 * What shows of a git folder: only what git needs to read history and status. Reflogs, FETCH_HEAD,
 * hooks, backups and whatever other tools leave there may all quote a credential.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether a folder is laid out as git's own, whatever its name. */
bool git_dir_is_one(int dir_fd);

/* These take a path from the top of a git folder, whose parents all show. No I/O. */
bool git_dir_shows(const char *const *names, size_t count, bool is_dir);
bool git_dir_is_config(const char *const *names, size_t count);
/* Whether a further git folder, a submodule's or a worktree's, may stand there. */
bool git_dir_may_nest(const char *const *names);
