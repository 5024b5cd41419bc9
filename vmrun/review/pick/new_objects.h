/* Sends the checkout the trees and blobs of new commits, and nothing else of the draft. */
#pragma once

#include "vmrun/review/pick/scratch_repo.h"

/*
 * In the sandbox: writes a pack of the objects that the checkout lacks to file, or nothing if it
 * lacks none. trees[0] is the parent's tree, which the checkout will have; the commits' trees
 * follow in order. partial says that the project is a partial clone.
 */
int new_objects_pack(const struct scratch_repo *scratch, const git_oid *trees, size_t len,
		     bool partial, int file, struct err *err);

/* Outside the sandbox: adds the pack in file to the checkout. */
int new_objects_import(int file, const struct checkout *checkout, struct err *err);
