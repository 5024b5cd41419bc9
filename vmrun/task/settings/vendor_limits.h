/* The limits that vmrun ships for the model vendors' APIs, in vendors.yaml. Trusts that file. */
#pragma once

#include "vmrun/task/settings/secret.h"

/*
 * Gives a secret the limits of the vendor on whose host its upstream is, or else of the vendor
 * whose name it has. Returns 1 in the first case, otherwise 0; or -1.
 */
int vendor_limits_add(struct secret *secret, struct err *err);
