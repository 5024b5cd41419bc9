/* Which file of a commit describes the container. */
#pragma once

#include "vmrun/task/container/tree_listing.h"
#include "vmrun/task/settings/environment.h"

/*
 * value is the setting's, and may choose among several dev containers. Returns the path, which the
 * caller frees, or NULL if there is none or it is not clear which.
 */
char *container_find_file(const struct tree_listing *tree, const struct environment_kind *kind,
			  const char *value, struct err *err);
