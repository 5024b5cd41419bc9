/*
 * The base store's packs, each named PREFIX and its hash. A pack appears only once it is complete.
 * Every function needs the import lock.
 */
#pragma once

#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/libgit.h"

/* In the order of writing: git ignores a pack with no .idx. Only a partial store has .promisor. */
#define PACKS_SUFFIXES ".promisor", ".pack", ".idx"

#define PACKS_HISTORY_PREFIX "pack-"
#define PACKS_OFFERED_PREFIX "offered-" /* see offered_objects.h */

/* Adds a pack of the objects in the file list, and appends its name once it is on disk. */
int packs_add(const struct project *project, const struct git *from, int list, const char *prefix,
	      struct strv *names, struct err *err);

/* Appends the name of each pack in git_dir, unless names has it already. */
int packs_names(const char *git_dir, struct strv *names, struct err *err);

/* 0 if there is no such pack. */
uint64_t packs_bytes(const struct project *project, const char *name);

/* Opens the objects of these packs alone. The caller frees *out even on failure. */
int packs_open_odb(const struct project *project, const struct strv *names, git_odb **out,
		   struct err *err);

int packs_remove(const struct project *project, const char *name, struct err *err);

/* Removes the partial files that a killed import left. */
int packs_remove_leftovers(const struct project *project, struct err *err);
