/* The event loop of vmrun-egress, and its end of the link. Trusts the supervisor. */
#pragma once

#include <stddef.h>

#include "common/base/err.h"

/* A stream takes two descriptors. The spare ones are for the loop and the resolver's threads. */
#define EGRESS_FDS_PER_STREAM 2
#define EGRESS_SPARE_FDS 64

/* Serves until the link closes. A process calls it once, and then exits. */
int egress_run(int link, size_t streams_max, struct err *err);
