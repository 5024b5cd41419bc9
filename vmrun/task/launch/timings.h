/* Where the time of this process's launch went, as seen from here: the phases that it waited for.
 */
#pragma once

#include <stdbool.h>

/* Starts the clock. Until then the rest does nothing, so a launch can mark its phases blindly. */
void timings_begin(void);

bool timings_are_wanted(void);

/* Ends a phase, which began where the last one ended. The name is kept, not copied. */
void timings_mark(const char *phase);

/* Says how long each phase took, and stops. Unless finished, the time since is shown too. */
void timings_report(bool finished);
