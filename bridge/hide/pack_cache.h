/*
 * The objects of a made-up git folder: packs of all that the user's refs reach, and nothing else.
 * They are made when first asked for, and the worktrees of a repository share them.
 *
 * A repository's packs are a stack of layers, each with what its tips add to those below. New
 * commits add a layer. When the refs no longer reach all of a layer, it goes, with those above it.
 */
#pragma once

#include "bridge/hide/git_dirs.h"
#include "common/text/units.h"

/* How long the packs are used before the refs are read again. */
#define PACK_CACHE_VALID_MS 750

/*
 * The size limit holds for the repository in use, and again for all the others together. Past a
 * limit, the least recently used repositories are dropped.
 */
#define PACK_CACHE_BYTES_MAX (8 * GIB)
#define PACK_CACHE_REPOSITORIES_MAX 1024
#define PACK_CACHE_LAYERS_MAX 16

/* The lowest layer ends this many commits behind HEAD, so that few rewrites reach it. */
#define PACK_CACHE_RECENT_COMMITS 256

/* Empties the cache, and keeps new packs in this empty folder. Call it before any sandbox. */
void pack_cache_start(const char *dir);

/* Makes the next call read the refs again, so that no ref is handed out before its objects. */
void pack_cache_expire(const struct git_dirs *dirs);

/* Appends the names in objects/pack, each ended by a NUL. Returns 0, or -EIO. */
int pack_cache_list(const struct git_dirs *dirs, struct buf *names);

/* Opens a listed file for reading. Returns a negative errno on failure. */
int pack_cache_open(const struct git_dirs *dirs, const char *name);
