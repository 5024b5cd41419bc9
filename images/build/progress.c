#include "images/build/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/text/say.h"

#define CLEAR_LINE "\r\033[K"
/* A line that wrapped could not be cleared. */
#define NO_WRAP(text) "\033[?7l" text "\033[?7h"

void progress_step(struct progress *progress, const char *step)
{
	if (!progress->step) {
		const char *term = getenv("TERM");

		progress->started_ms = clock_now_ms();
		progress->in_place = isatty(STDERR_FILENO) && term && !str_eq(term, "dumb");
	}
	progress->step = step;
	if (progress->in_place)
		progress_tick(progress);
	else
		say("%s", step);
}

void progress_tick(const struct progress *progress)
{
	int seconds = (int)((clock_now_ms() - progress->started_ms) / 1000);

	if (progress->in_place)
		fprintf(stderr, CLEAR_LINE NO_WRAP("vmrun: [%d:%02d] %s"), seconds / 60,
			seconds % 60, progress->step);
}

void progress_end(struct progress *progress)
{
	if (progress->in_place)
		fputs(CLEAR_LINE, stderr);
	*progress = (struct progress){ 0 };
}
