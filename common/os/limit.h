/* The limit on open files, for programs that serve many connections. */
#pragma once

#include "common/base/err.h"

/*
 * Raises it as far as it goes, and returns how many connections of fds_each descriptors fit beside
 * spare_fds, up to max. Room for none is an error.
 */
int limit_fit_connections(int spare_fds, int fds_each, int max, struct err *err);
