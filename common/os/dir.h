/* Folders and whole trees. Walks never follow a symlink. */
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

/* Makes path and its missing parents. Each new name is synced, even one made by a killed call. */
int dir_make(const char *path, mode_t mode, struct err *err);

/* Appends the names in path, and sorts the list. A missing folder has none. */
int dir_list(const char *path, struct strv *names, struct err *err);

/* Removes a file or a tree. A missing one is no error, so a removal can be repeated. */
int dir_remove(const char *path, struct err *err);

/* The same, but returns once the name is gone from the disk too. */
int dir_remove_synced(const char *path, struct err *err);

/* Flushes a folder's entries. It is no error if it is missing, or of a kind that has no sync. */
int dir_sync(const char *path, struct err *err);

/* The same for top, each folder on the way from there to the relative path, and each under that. */
int dir_sync_tree(const char *top, const char *path, struct err *err);

/* Removes all that is in dir, which stays. */
int dir_empty(const char *dir, struct err *err);

/* The bytes that a file or a tree takes on disk, as far as it can be read. */
uint64_t dir_usage(const char *path);
