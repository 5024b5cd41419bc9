#include <sys/mman.h>

#include "common/base/str.h"
#include "images/build/progress.h"
#include "tests/unit/support/test.h"

/* What a tick prints once the step has been silent for quiet_ms. The caller frees it. */
static char *tick_after(struct progress *progress, int quiet_ms)
{
	AUTO_FD int capture = memfd_create("stderr", MFD_CLOEXEC);
	AUTO_FD int own = dup(STDERR_FILENO);
	char text[1024] = "";

	progress->shown_ms -= quiet_ms;
	dup2(capture, STDERR_FILENO);
	progress_tick(progress);
	dup2(own, STDERR_FILENO);
	assert_true(pread(capture, text, sizeof(text) - 1, 0) >= 0);
	return xstrdup(text);
}

static void a_log_hears_of_a_long_step_now_and_then(void **state)
{
	static const char output[] = "first\n10%\r\033]0;title\a20%\r\n\n";
	AUTO(progress_end) struct progress progress = { 0 };
	AUTO_FREE char *silent = NULL;
	AUTO_FREE char *spoken = NULL;
	AUTO_FREE char *too_soon = NULL;

	(void)state;
	setenv("TERM", "dumb", 1);
	progress_step(&progress, "a step");
	silent = tick_after(&progress, PROGRESS_LOG_INTERVAL_MS);
	assert_contains(silent, "] still running\n");

	progress_note_output(&progress, output, strlen(output));
	spoken = tick_after(&progress, PROGRESS_LOG_INTERVAL_MS);
	assert_contains(spoken, "] still running | \\x1b]0;title\\x0720%\n");
	too_soon = tick_after(&progress, 0);
	assert_string_equal(too_soon, "");
}

static void a_terminal_shows_the_start_of_the_latest_line(void **state)
{
	AUTO(progress_end) struct progress progress = { .step = "a step", .in_place = true };
	char output[5000];
	AUTO_FREE char *shown = NULL;

	(void)state;
	memset(output, 'x', sizeof(output));
	output[0] = '\0';
	progress_note_output(&progress, output, sizeof(output));
	shown = tick_after(&progress, 0);
	assert_contains(shown, "] a step | \\x00xxx");
	assert_true(strlen(shown) < 300);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_log_hears_of_a_long_step_now_and_then),
		cmocka_unit_test(a_terminal_shows_the_start_of_the_latest_line),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
