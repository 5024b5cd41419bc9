/* Images that come from a container registry. */
#pragma once

#include "vmrun/task/layers/build.h"

/*
 * Opens the image that ref stood for when it was fetched. Only if the store has none does it
 * contact the registry, so a tag that moves changes nothing.
 */
int fetched_open(const struct build_options *options, const char *ref, struct image *out,
		 struct err *err);
