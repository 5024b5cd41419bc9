#include "vmrun/task/launch/timings.h"

#include <assert.h>
#include <inttypes.h>

#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/text/say.h"

#define PHASES_MAX 24

static struct {
	bool wanted;
	int64_t began_ms;
	size_t count;
	struct {
		const char *name;
		int64_t ended_ms;
	} phases[PHASES_MAX];
} timings;

void timings_begin(void)
{
	timings.wanted = true;
	timings.began_ms = clock_now_ms();
	timings.count = 0;
}

bool timings_are_wanted(void)
{
	return timings.wanted;
}

void timings_mark(const char *phase)
{
	if (!timings.wanted)
		return;
	assert(timings.count < PHASES_MAX);
	timings.phases[timings.count].name = phase;
	timings.phases[timings.count++].ended_ms = clock_now_ms();
}

static void add_line(struct buf *text, const char *name, int64_t took_ms)
{
	buf_printf(text, "\n%-10s %6" PRId64 " ms", name, took_ms);
}

void timings_report(bool finished)
{
	AUTO(buf_free) struct buf text = { 0 };
	int64_t last_ms = timings.began_ms;

	if (!timings.wanted)
		return;
	if (!finished)
		timings_mark("unfinished");
	for (size_t i = 0; i < timings.count; i++) {
		add_line(&text, timings.phases[i].name, timings.phases[i].ended_ms - last_ms);
		last_ms = timings.phases[i].ended_ms;
	}
	add_line(&text, "total", last_ms - timings.began_ms);
	say("timings:%s", buf_str(&text));
	timings.wanted = false;
}
