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

/* How long packs are believed before the refs are read again. */
#define PACKS_MEMORY_MS 750

/* For one repository, and again for all the others: those asked for longest ago then go. */
#define PACKS_BYTES_MAX (8 * GIB)
#define PACKS_REPOSITORIES_MAX 1024
#define PACKS_LAYERS_MAX 16

/* The lowest layer ends this many commits behind HEAD, so that few rewrites reach it. */
#define PACKS_SETTLED_COMMITS 256

/* Forgets all packs, and keeps new ones in this empty folder. Call it before entering a sandbox. */
void packs_start(const char *dir);

/* Has the refs read again at the next question, so that no ref is handed out before its objects. */
void packs_doubt(const struct git_place *place);

/* Appends the names in objects/pack, each ended by a NUL. Returns 0, or -EIO. */
int packs_list(const struct git_place *place, struct buf *names);

/* Opens one of those for reading. Returns a negative errno on failure. */
int packs_open(const struct git_place *place, const char *name);
