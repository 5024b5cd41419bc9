#include "vmrun/task/launch/timings.h"

#include <inttypes.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/text/say.h"

#define IMPORTED_MAX 32
#define PHASE_LEN_MAX 10

static struct {
	bool wanted;
	int64_t began_ms;
	int64_t last_mark_ms;
	struct buf lines;
	struct msg phases; /* the same, as phase and phase_ms */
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
	msg_add(&timings.phases, "phase", name);
	msg_add_u64(&timings.phases, "phase_ms", took_ms);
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
	msg_free(&timings.phases);
	timings.wanted = false;
}

void timings_export(struct msg *msg)
{
	buf_append(&msg->body, timings.phases.body.data, timings.phases.body.len);
}

void timings_import(const struct msg *msg)
{
	int64_t now_ms = clock_now_ms();

	for (size_t i = 0; timings.wanted && i < IMPORTED_MAX; i++) {
		AUTO_FREE char *phase = msg_dup_nth(msg, "phase", i);
		AUTO_FREE char *ms = msg_dup_nth(msg, "phase_ms", i);
		int64_t took_ms = MAX(0, MIN(strtoll(ms, NULL, 10), now_ms - timings.last_mark_ms));

		if (!*phase || strlen(phase) > PHASE_LEN_MAX ||
		    phase[strspn(phase, "abcdefghijklmnopqrstuvwxyz-")])
			return;
		/* Our own checks have that name. */
		add_line(strcmp(phase, "checks") ? phase : "order", took_ms);
		timings.last_mark_ms += took_ms;
	}
}
