/* Looks up and walks a commit's files in one of our repositories, which may be partial. */
#pragma once

#include "vmrun/state/project/libgit.h"
#include "vmrun/state/project/refs.h"

#define COMMIT_FILES_DEPTH_MAX 2048

/* Sets id and returns true if the commit has an entry of that type at path. */
bool commit_files_find(git_repository *repo, const char *commit, const char *path,
		       git_object_t type, char id[OID_HEX_LEN + 1]);

/* blob may be missing from odb. For a folder whose tree is missing, blob is NULL. */
typedef int commit_files_visit_fn(git_odb *odb, const char *path, const git_oid *blob,
				  void *context, struct err *err);

/* Visits each file; if shape is sparse in cone mode, only those in the cone. */
int commit_files_walk(git_repository *repo, const char *commit, const struct checkout_shape *shape,
		      commit_files_visit_fn *visit, void *context, struct err *err);

/*
 * Fails if repo lacks a file that a checkout of this shape needs. A sparse checkout is checked only
 * in cone mode.
 */
int commit_files_check_present(git_repository *repo, const char *commit,
			       const struct checkout_shape *shape, struct err *err);
