/* A build's progress on standard error: one changing line on a terminal, else a line per step. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define PROGRESS_TICK_MS 1000

/* A zeroed struct has shown nothing yet. */
struct progress {
	const char *step;
	int64_t started_ms;
	bool in_place;
};

/* step must outlive progress. */
void progress_step(struct progress *progress, const char *step);
/* Updates the elapsed time, on a terminal. */
void progress_tick(const struct progress *progress);
/* Clears the terminal's line for whatever is said next. */
void progress_end(struct progress *progress);
