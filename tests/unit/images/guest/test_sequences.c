/*
 * Whatever an agent does with git and files, a save pushes all the content that is left in place.
 *
 *   VMRUN_TEST_SEED       the first seed (1)
 *   VMRUN_TEST_SEQUENCES  how many to run (10)
 */
#include <inttypes.h>
#include <stdio.h>

#include "common/base/str.h"
#include "common/os/spawn.h"
#include "tests/unit/images/guest/stage.h"

#define STEPS_FILE (TEST_SOURCE_DIR "/tests/unit/images/guest/agent-steps.sh")
#define SAVES 2
#define STEPS_BETWEEN_SAVES 6
#define NUMBER_MAX 1000000

static uint64_t next_seed;

/* Appends what the script prints to log, and returns whether it succeeded. */
static bool run(const char *script, struct buf *log)
{
	AUTO_FREE char *whole = xasprintf(". \"$0\"\n%s", script);
	const struct spawn sh = { .argv = ARGV("sh", "-c", whole, STEPS_FILE) };
	AUTO(capture_free) struct capture io = { 0 };
	int status = spawn_capture(&sh, &io, &test_err);

	buf_printf(log, "%s%s", buf_str(&io.out), buf_str(&io.errors));
	return status == 0;
}

static void take_steps(uint64_t *random, int first, struct buf *log)
{
	AUTO(buf_free) struct buf script = { 0 };

	for (int id = first; id < first + STEPS_BETWEEN_SAVES; id++) {
		buf_printf(&script, "step %d", id);
		for (int i = 0; i < 3; i++)
			buf_printf(&script, " %" PRIu64, test_random(random, NUMBER_MAX));
		buf_puts(&script, "\n");
	}
	assert_true(run(buf_str(&script), log));
}

static void nothing_that_is_left_in_place_is_lost(void **state)
{
	const uint64_t seed = next_seed++;
	AUTO(buf_free) struct buf log = { 0 };
	uint64_t random = seed;

	(void)state;
	stage_launch();
	for (int save = 0; save < SAVES; save++) {
		take_steps(&random, save * STEPS_BETWEEN_SAVES, &log);
		/* With no clone there is no latest, but all the rest must be saved. */
		if (stage_try_save() < 0 && !str_ends_with(test_err.text, "guest is gone"))
			buf_printf(&log, "the save failed: %s\n", test_err.text);
		else if (run("check " BARE, &log))
			continue;
		fputs(buf_str(&log), stderr);
		fail_msg("seed %" PRIu64, seed);
	}
}

int main(void)
{
	size_t count = strtoul(getenv("VMRUN_TEST_SEQUENCES") ?: "10", NULL, 10);
	AUTO_FREE struct CMUnitTest *tests = xcalloc(count, sizeof(*tests));

	next_seed = strtoull(getenv("VMRUN_TEST_SEED") ?: "1", NULL, 10);
	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest)stage_test(nothing_that_is_left_in_place_is_lost);
	return _cmocka_run_group_tests("sequences", tests, count, NULL, NULL) > 0;
}
