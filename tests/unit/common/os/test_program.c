#include <stdio.h>

#include "common/os/program.h"
#include "common/os/spawn.h"
#include "tests/unit/support/test.h"

/* What a copy of this program does when it is given a name to look for. */
static int look_once_deleted(const char *self, const char *name)
{
	AUTO_FREE char *path = unlink(self) == 0 ? program_libexec(name, &test_err) : NULL;

	fputs(path ?: test_err.text, stdout);
	return 0;
}

static void finds_libexec_after_an_upgrade(void **state)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *expected = xasprintf("%s/libexec/vmrun/part", (const char *)*state);
	const struct spawn copy = { .argv = ARGV("cp", self, "libexec/vmrun/old") };
	const struct spawn look = { .argv = ARGV("libexec/vmrun/old", "part") };
	AUTO(capture_free) struct capture io = { 0 };

	test_write("libexec/vmrun/part", "");
	assert_ok(spawn_check(&copy, NULL, &test_err));
	assert_ok(spawn_check(&look, &io, &test_err));
	assert_contains(buf_str(&io.out), expected);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		scratch_test(finds_libexec_after_an_upgrade),
	};

	if (argc == 2)
		return look_once_deleted(argv[0], argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
