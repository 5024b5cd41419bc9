/* The answers that vmrun reads from a socket or a file, and not from memory. */
#pragma once

#include "tests/fuzz/fuzz.h"

#define MACHINE "far"

/* Gives what follows the greeting to each of their readers. */
void check_streams(struct cursor stream);

/* Appends an errand's progress, an archive in one chunk, and a task's end. */
void append_streams_seed(struct buf *seed);
