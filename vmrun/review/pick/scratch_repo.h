/*
 * The repository in which a pick's trees are built. It lives in memory, and can read the objects of
 * the bare clone, of the checkout and of earlier picks. It writes to none, and has no settings or
 * attributes.
 */
#pragma once

#include "vmrun/review/reader/reader.h"

DEFINE_AUTO(git_index, git_index_free)

struct scratch_repo {
	git_repository *repo;
	git_odb *objects;
	git_odb *checkout_objects;
	git_odb *clone_objects;
	git_oid base_tree; /* the empty tree if the draft has no base */
};

/* Takes the reading's checkout_objects and taken_objects over. The caller frees out even on
 * failure. */
int scratch_repo_open(const struct reading *reading, struct scratch_repo *out, struct err *err);

/* Opens a second repository on the same objects, whose git attributes come from index alone. */
int scratch_repo_with_index(const struct scratch_repo *scratch, git_index *index,
			    git_repository **out, struct err *err);

void scratch_repo_free(struct scratch_repo *scratch);

/*
 * In the sandbox: writes a pack of the trees' objects that present lacks to file, or nothing if it
 * lacks none. trees[0] is taken to be there, and each of the others is made from the one before it.
 * partial says that the project is a partial clone.
 */
int scratch_repo_pack(const struct scratch_repo *scratch, git_odb *present, const git_oid *trees,
		      size_t len, bool partial, int file, struct err *err);
