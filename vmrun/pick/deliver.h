/* Sends the checkout the trees and blobs of new commits, and nothing else of the draft. */
#pragma once

#include "vmrun/pick/bench.h"

/* trees[0] is whole in the checkout already; each of the others follows the one before it. */
int deliver_trees(const struct bench *bench, const struct project *project,
		  const struct checkout *checkout, const git_oid *trees, size_t len,
		  struct err *err);
