/* Decides whether a request's target, its path and query, may be appended to an upstream's URL. */
#pragma once

#include "common/base/err.h"

/* How many layers of percent-encoding are looked through. A path with more is refused. */
#define TARGET_DECODINGS_MAX 4

/*
 * Passes only what stays on the same host and below the same path, however a server decodes it.
 * What passes is sent unchanged.
 */
int target_check(const char *target, struct err *err);
