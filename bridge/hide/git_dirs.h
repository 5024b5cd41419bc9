/*
 * Finds the git folders behind a folder in a share, for a made-up one. Whoever
 * wrote the share's files may have planted a .git file or a commondir, so a pointer counts only if
 * its target shows that it belongs to this folder, and nothing in a git folder is reached through a
 * symlink.
 */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"

/* Real paths. They differ only for a linked worktree. */
struct git_place {
	char *own;     /* holds HEAD and the index */
	char *common;  /* holds the objects, the branches and config */
	bool in_place; /* it is the folder that was asked about, and no .git file led to it */
};

/* Whether a folder is laid out as a git folder, whatever its name. */
bool git_dir_is_one(int dir_fd);
/* Whether a git folder is a linked worktree's, which keeps only its own HEAD and index. */
bool git_dir_is_linked(int dir_fd);

/* dir is a real path: a git folder, or a working tree with a .git file. */
bool git_place_find(const char *dir, struct git_place *out);
void git_place_free(struct git_place *place);

/* Opens a path in dir for reading, through no symlink. Returns a negative errno on failure. */
int git_place_open(const char *dir, const char *path);

/* Appends a text file that is opened so. A missing one counts as empty. */
bool git_place_read_text(const char *dir, const char *file, size_t max_len, struct buf *out);

/* Appends config and then config.worktree, as they are. */
bool git_place_read_config(const struct git_place *place, struct buf *out);

/* Whether git, which does follow symlinks and paths, would read no other repository's refs. */
bool git_place_holds_its_refs(const struct git_place *place);
