/* Sends the checkout the trees and blobs of new commits, and nothing else of the draft. */
#pragma once

#include "vmrun/review/pick/scratch_repo.h"

/*
 * In the sandbox: writes a pack to file, unless the checkout lacks nothing. trees[0] will be whole
 * there already; each of the others follows the one before it. partial is as the project is.
 */
int deliver_pack(const struct bench *bench, const git_oid *trees, size_t len, bool partial,
		 int file, struct err *err);

/* Outside it: adds what is in that file to the checkout. */
int deliver_objects(int file, const struct checkout *checkout, struct err *err);
