/* Asks a user's repository which commits it has, with at most two runs of git. */
#pragma once

#include "common/base/strset.h"
#include "common/base/strv.h"
#include "vmrun/state/checkout/git.h"

/* Appends to present each id that is a commit there, whether or not a ref reaches it. */
int reachable_find_present(const struct git *git, const struct strv *ids, struct strv *present,
			   struct err *err);

/* Adds to reached each id that refs reach. refs are options of rev-list, such as --tags. */
int reachable_find(const struct git *git, const char *const *refs, const struct strv *ids,
		   struct strset *reached, struct err *err);
