/* What a draft's reader can see: the project's repositories and, for a pick, the checkout's
 * objects. */
#pragma once

#include "common/sandbox/sandbox.h"
#include "vmrun/review/reader/reader.h"

/* Erases our variables, and raises those walls. */
int confine_reading(const struct reader *reader, unsigned protections, struct err *err);

/* Opens the repositories where the sandbox has them. */
int confine_open(const struct reader *reader, struct reading *reading, struct err *err);
