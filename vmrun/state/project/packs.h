/*
 * The base store's packs, each named "pack-HASH". One appears only when it is whole. All of these
 * need the import lock.
 */
#pragma once

#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/libgit.h"

/* The index comes last: git sees no pack without one. Only a partial store has the first. */
#define PACKS_SUFFIXES ".promisor", ".pack", ".idx"

/* Adds a pack of the objects in the file list, and appends its name once it is on disk. */
int packs_add(const struct project *project, const struct git *from, int list, struct strv *names,
	      struct err *err);

/* Appends the names of the packs in git_dir that are not yet among them. */
int packs_names(const char *git_dir, struct strv *names, struct err *err);

/* 0 if there is no such pack. */
uint64_t packs_bytes(const struct project *project, const char *name);

/* Opens the objects of these packs alone. The caller frees *out even on failure. */
int packs_open_odb(const struct project *project, const struct strv *names, git_odb **out,
		   struct err *err);

int packs_remove(const struct project *project, const char *name, struct err *err);

/* Clears what a kill left. */
int packs_tidy(const struct project *project, struct err *err);
