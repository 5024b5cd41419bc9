/*
 * Finds and reads the real git folders that a made-up one is built from. Whoever wrote the share's
 * files may have planted a .git file or a commondir that points to a private repository. So a
 * pointer is followed only if its target shows that it belongs here, and nothing in a git folder is
 * reached through a symlink.
 */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"

/* Real paths. They differ only for a linked worktree. */
struct git_dirs {
	char *own;     /* holds HEAD and the index */
	char *common;  /* holds the objects, the branches and config */
	bool in_place; /* the folder asked about is itself the git folder */
};

/* Whether a folder is laid out as a git folder, whatever its name. */
bool looks_like_git_dir(int dir_fd);
/* Whether a git folder is a linked worktree's, which keeps only its own HEAD and index. */
bool git_dir_is_linked(int dir_fd);

/* dir is a real path: a git folder, or a working tree with a .git file. */
bool git_dirs_find(const char *dir, struct git_dirs *out);
void git_dirs_free(struct git_dirs *dirs);

/* Opens a path in dir for reading, through no symlink. Returns a negative errno on failure. */
int git_dirs_open(const char *dir, const char *path);

/* Appends a text file, opened in the same way. A missing file counts as empty. */
bool git_dirs_read_text(const char *dir, const char *file, size_t max_len, struct buf *out);

/* Appends config and then config.worktree, as they are. */
bool git_dirs_read_config(const struct git_dirs *dirs, struct buf *out);

/* Git does follow symlinks. Returns whether it would still read only this repository's refs. */
bool git_dirs_refs_are_local(const struct git_dirs *dirs);
