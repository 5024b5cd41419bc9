/* The resource limits of this process: see setrlimit(2). */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

/*
 * Raises the limit on open files to its maximum. Returns how many connections then fit, up to max,
 * if each takes fds_each descriptors and spare_fds are kept free. Fails if none fits.
 */
int rlimit_fit_connections(int spare_fds, int fds_each, int max, struct err *err);

/* Too small for any core file. Unlike 0, it also keeps the kernel from piping one to a program. */
#define NO_CORE_BYTES 1

/* Lowers a resource limit for good, unless it is lower already. what names it in the error. */
int rlimit_lower(int resource, uint64_t max, const char *what, struct err *err);
