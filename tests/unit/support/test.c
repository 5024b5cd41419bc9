#include "tests/unit/support/test.h"

#include <libgen.h>
#include <signal.h>
#include <string.h>

#include "common/os/dir.h"
#include "common/os/file.h"

struct err test_err;

/* As every program of ours does. */
__attribute__((constructor)) static void ignore_sigpipe(void)
{
	signal(SIGPIPE, SIG_IGN);
}

void test_check_ok(long result, const char *call, const char *file, int line)
{
	if (result < 0) {
		print_error("%s failed: %s\n", call, test_err.text);
		_fail(file, line);
	}
}

void test_check_fails(long result, const char *text, const char *file, int line)
{
	if (result != -1) {
		print_error("expected a failure that says '%s', got %ld\n", text, result);
		_fail(file, line);
	}
	test_check_contains(test_err.text, text, file, line);
}

void test_check_contains(const char *text, const char *part, const char *file, int line)
{
	if (!strstr(text, part)) {
		print_error("'%s' is not in '%s'\n", part, text);
		_fail(file, line);
	}
}

int scratch_enter(void **state)
{
	const char *parent = getenv("TMPDIR");
	AUTO_FREE char *path = xasprintf("%s/vmrun-unit-XXXXXX", parent ? parent : "/tmp");

	if (!mkdtemp(path) || chdir(path) < 0)
		return -1;
	*state = getcwd(NULL, 0);
	return 0;
}

int scratch_leave(void **state)
{
	AUTO_FREE char *path = *state;

	return chdir("/") < 0 ? -1 : dir_remove(path, &test_err);
}

void test_write(const char *path, const char *content)
{
	AUTO_FREE char *copy = xstrdup(path);

	assert_ok(dir_make(dirname(copy), 0755, &test_err));
	assert_ok(file_write(path, content, strlen(content), 0644, &test_err));
}

uint64_t test_random(uint64_t *seed, uint64_t bound)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (*seed >> 24) % bound;
}
