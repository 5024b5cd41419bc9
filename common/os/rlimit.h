/* The resource limits of a process. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

/*
 * Raises the limit on open files as far as it goes, and returns how many connections of fds_each
 * descriptors fit beside spare_fds, up to max. Room for none is an error.
 */
int limit_fit_connections(int spare_fds, int fds_each, int max, struct err *err);

/* Too small for any core file. Unlike 0, it also keeps the kernel from piping one to a program. */
#define NO_CORE_BYTES 1

/* Lowers a resource limit for good, unless it is lower already. what names it in the error. */
int limit_lower(int resource, uint64_t max, const char *what, struct err *err);
