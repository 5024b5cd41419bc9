#include "images/build/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/text/escape.h"
#include "common/text/say.h"

#define DETAIL_BYTES_MAX ((size_t)160)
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
	progress->shown_ms = clock_now_ms();
	buf_truncate(&progress->detail, 0);
	if (progress->in_place)
		progress_tick(progress);
	else
		say("%s", step);
}

static bool ends_line(char byte)
{
	return byte == '\n' || byte == '\r';
}

void progress_note_output(struct progress *progress, const char *output, size_t len)
{
	size_t start;

	while (len > 0 && ends_line(output[len - 1]))
		len--;
	if (len == 0)
		return;
	for (start = len; start > 0 && !ends_line(output[start - 1]);)
		start--;
	buf_truncate(&progress->detail, 0);
	buf_puts(&progress->detail, " | ");
	escape_append(&progress->detail, output + start, MIN(len - start, DETAIL_BYTES_MAX),
		      ESCAPE_LINE);
}

void progress_tick(struct progress *progress)
{
	int64_t now_ms = clock_now_ms();
	int seconds = (int)((now_ms - progress->started_ms) / 1000);
	const char *detail = buf_str(&progress->detail);

	if (progress->in_place) {
		fprintf(stderr, CLEAR_LINE NO_WRAP("vmrun: [%d:%02d] %s%s"), seconds / 60,
			seconds % 60, progress->step, detail);
	} else if (progress->step && now_ms - progress->shown_ms >= PROGRESS_LOG_INTERVAL_MS) {
		say("[%d:%02d] still running%s", seconds / 60, seconds % 60, detail);
		progress->shown_ms = now_ms;
	}
}

void progress_end(struct progress *progress)
{
	if (progress->in_place)
		fputs(CLEAR_LINE, stderr);
	buf_free(&progress->detail);
	*progress = (struct progress){ 0 };
}
