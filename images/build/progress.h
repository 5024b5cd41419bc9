/*
 * A build's progress on standard error: one changing line on a terminal. A log gets a line for each
 * step, and more while a long one runs.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/buf.h"

#define PROGRESS_TICK_MS 1000
#define PROGRESS_LOG_INTERVAL_MS 30000

/* A zeroed struct has shown nothing yet. */
struct progress {
	const char *step;
	struct buf detail; /* the step's latest line of output, escaped, to follow its name */
	int64_t started_ms;
	int64_t shown_ms;
	bool in_place;
};

/* step must outlive progress. */
void progress_step(struct progress *progress, const char *step);
/* Takes the end of the step's output so far, which may hold any bytes, for the next tick. */
void progress_note_output(struct progress *progress, const char *output, size_t len);
/* Shows the elapsed time and the latest output, if that is due. */
void progress_tick(struct progress *progress);
/* Clears the terminal's line for whatever is said next. */
void progress_end(struct progress *progress);
