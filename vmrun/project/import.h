/* Fills the base store from the checkout: with what one commit reaches, and nothing else. */
#pragma once

#include "common/base/strv.h"
#include "vmrun/project/project.h"

/*
 * Returns once base and as much of its history as the checkout has are on disk in the store.
 * Appends to shallow the commits at which the store's history is cut off. Takes both locks itself.
 */
int import_base(const struct project *project, const struct checkout *checkout,
		const struct checkout_shape *shape, const char *base, struct strv *shallow,
		struct err *err);
