/*
 * Tells that a task has written nothing at all since its clone was made. A save can then do without
 * looking at each file, which takes seconds for the files of a project's layer: none is cached yet.
 */
#pragma once

#include <stdbool.h>

/* Call this once the new clone is on disk. */
void untouched_mark(void);

/* False in doubt, and after any later boot. */
bool untouched_since_mark(void);
