#include "vmrun/task/launch/timings.h"

#include <inttypes.h>

#include "common/base/buf.h"
#include "common/os/clock.h"
#include "common/text/say.h"

static struct {
	bool wanted;
	int64_t began_ms;
	int64_t last_mark_ms;
	struct buf lines;
} timings;

void timings_begin(void)
{
	timings.wanted = true;
	timings.began_ms = timings.last_mark_ms = clock_now_ms();
}

bool timings_are_wanted(void)
{
	return timings.wanted;
}

static void add_line(const char *name, int64_t took_ms)
{
	buf_printf(&timings.lines, "\n%-10s %6" PRId64 " ms", name, took_ms);
}

void timings_mark(const char *phase)
{
	int64_t now_ms = clock_now_ms();

	if (timings.wanted)
		add_line(phase, now_ms - timings.last_mark_ms);
	timings.last_mark_ms = now_ms;
}

void timings_report(bool finished)
{
	if (!timings.wanted)
		return;
	if (!finished)
		timings_mark("unfinished");
	add_line("total", timings.last_mark_ms - timings.began_ms);
	say("timings:%s", buf_str(&timings.lines));
	buf_free(&timings.lines);
	timings.wanted = false;
}
