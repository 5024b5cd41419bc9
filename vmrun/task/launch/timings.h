/* `run --timings`: how long this process waited for each phase of the launch. */
#pragma once

#include <stdbool.h>

#include "common/wire/msg.h"

/* Starts the clock. Until it is called, the other functions do nothing. */
void timings_begin(void);

bool timings_are_wanted(void);

/* Ends a phase, which began where the previous phase ended. */
void timings_mark(const char *phase);

/* Prints each phase, and stops the clock. Unless finished, adds the time since the last mark. */
void timings_report(bool finished);

/* Carries the phases of another machine's part of the launch. Importing trusts nothing. */
void timings_export(struct msg *msg);
void timings_import(const struct msg *msg);
