/*
 * Folders and whole trees. A walk lists a symlink and does not follow it. It goes by path, though,
 * so where someone else could swap a folder for a symlink meanwhile, walk by descriptors.
 */
#pragma once

#include <fts.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/cleanup.h"
#include "common/base/err.h"
#include "common/base/strv.h"

DEFINE_AUTO(FTS, fts_close)
#define AUTO_WALK AUTO(fts_close_ptr)

/*
 * Starts a walk of the tree at path, for fts_read(): depth first, in the order of the names.
 * options is FTS_XDEV, to stay on one file system, or 0. Returns NULL with errno set on failure.
 */
FTS *dir_walk(const char *path, int options);

/* Makes path and its missing parents, and syncs each, even if a killed process made it. */
int dir_make(const char *path, mode_t mode, struct err *err);

/* Appends the names in path, and sorts the list. A missing folder counts as empty. */
int dir_list(const char *path, struct strv *names, struct err *err);

/* Removes a file or a tree. A missing path is no error, so a removal can be repeated. */
int dir_remove(const char *path, struct err *err);

/* dir_remove(), then a sync of the parent folder. */
int dir_remove_synced(const char *path, struct err *err);

/* Syncs a folder's entries. It is no error if it is missing, or its file system cannot sync. */
int dir_sync(const char *path, struct err *err);

/* Syncs top, each folder from there down to top/path, and every folder under top/path. */
int dir_sync_tree(const char *top, const char *path, struct err *err);

/* Removes all that is in dir, which stays. */
int dir_empty(const char *dir, struct err *err);

/* The bytes that a file or a tree takes on disk, as far as it can be read. */
uint64_t dir_usage(const char *path);
