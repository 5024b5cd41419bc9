/* Which commits a repository of the user's has. Each call runs git twice at most, for any number.
 */
#pragma once

#include "common/base/strset.h"
#include "common/base/strv.h"
#include "vmrun/state/checkout/git.h"

/* Appends those of ids that are commits in the repository, whether or not a ref reaches them. */
int reach_find_present(const struct git *git, const struct strv *ids, struct strv *present,
		       struct err *err);

/* Adds to reached those of ids that refs reach. refs are options of rev-list, such as --tags. */
int reach_find(const struct git *git, const char *const *refs, const struct strv *ids,
	       struct strset *reached, struct err *err);
