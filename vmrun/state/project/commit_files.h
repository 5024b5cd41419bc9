/* The files of a commit in one of our repositories, which may lack some. */
#pragma once

#include "vmrun/state/project/libgit.h"
#include "vmrun/state/project/refs.h"

#define FILES_DEPTH_MAX 2048

/* Sets id and returns true if the commit has an entry of that type at path. */
bool files_find(git_repository *repo, const char *commit, const char *path, git_object_t type,
		char id[OID_HEX_LEN + 1]);

/* blob may be absent from odb. It is NULL for a folder whose tree is. */
typedef int files_visit_fn(git_odb *odb, const char *path, const git_oid *blob, void *context,
			   struct err *err);

/* Visits each file; if shape is sparse in cone mode, only those in the cone. */
int files_walk(git_repository *repo, const char *commit, const struct checkout_shape *shape,
	       files_visit_fn *visit, void *context, struct err *err);

/* Fails if repo lacks a file that a checkout of that shape needs, as far as a cone tells. */
int files_check_present(git_repository *repo, const char *commit,
			const struct checkout_shape *shape, struct err *err);
