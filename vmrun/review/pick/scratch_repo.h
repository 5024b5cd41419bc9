/*
 * The repository in which a pick's trees are built. It lives in memory, and can read the objects of
 * the bare clone and of the checkout. It writes to neither, and has no settings or attributes.
 */
#pragma once

#include "vmrun/review/reader/reader.h"

DEFINE_AUTO(git_index, git_index_free)

struct scratch_repo {
	git_repository *repo;
	git_odb *objects;
	git_odb *checkout_objects;
	git_oid base_tree; /* the empty tree if the draft has no base */
};

/* Takes the reading's checkout_objects over. The caller frees out even on failure. */
int scratch_repo_open(const struct reading *reading, struct scratch_repo *out, struct err *err);

/* Opens a second repository on the same objects, whose git attributes come from index alone. */
int scratch_repo_with_index(const struct scratch_repo *scratch, git_index *index,
			    git_repository **out, struct err *err);

void scratch_repo_free(struct scratch_repo *scratch);

/*
 * In the sandbox: writes a pack of the objects that the checkout lacks to file, or nothing if it
 * lacks none. trees[0] is the parent's tree, which the checkout will have; the commits' trees
 * follow in order. taken is one more tree, made from the base's. partial says that the project is a
 * partial clone.
 */
int scratch_repo_pack(const struct scratch_repo *scratch, const git_oid *trees, size_t len,
		      const git_oid *taken, bool partial, int file, struct err *err);
