/*
 * The user's refs: branches, tags, remote branches and the HEAD of each worktree. No stash, reflog,
 * note or refs/original, and none of the branches that `vmrun fetch` made. Asks the user's git, and
 * returns false if that cannot say.
 */
#pragma once

#include "bridge/hide/git_dirs.h"

/* These append the content of the files HEAD and packed-refs. */
bool user_refs_write_head(const struct git_dirs *dirs, struct buf *out);
bool user_refs_write_packed(const struct git_dirs *dirs, struct buf *out);

/* Appends the object id of each ref, one on each line. The newest HEAD comes first. */
bool user_refs_write_tips(const struct git_dirs *dirs, struct buf *out);
