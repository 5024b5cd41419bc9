/* Fills the base store from the checkout: with what one commit reaches, and nothing else. */
#pragma once

#include "vmrun/project/project.h"

/*
 * Returns once base and as much of its history as the checkout has are on disk in the store.
 * Takes both locks itself.
 */
int import_base(const struct project *project, const struct checkout *checkout,
		const struct checkout_shape *shape, const char *base, struct err *err);

/* Returns a descriptor that holds the import lock until the caller closes it. */
int import_lock(const struct project *project, struct err *err);
