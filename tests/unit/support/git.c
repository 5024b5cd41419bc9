#include "tests/unit/support/git.h"

#include "common/base/str.h"
#include "common/os/spawn.h"
#include "tests/unit/support/test.h"

static struct strv results;

__attribute__((constructor)) static void isolate_git(void)
{
	AUTO(strv_free) struct strv inherited = { 0 };

	for (char **variable = environ; *variable; variable++)
		if (str_after(*variable, "GIT_"))
			strv_push_owned(&inherited, xstrndup(*variable, strcspn(*variable, "=")));
	for (size_t i = 0; i < inherited.len; i++)
		unsetenv(inherited.items[i]);
	setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
	setenv("GIT_CONFIG_NOSYSTEM", "1", 1);
	setenv("GIT_AUTHOR_NAME", "Tester", 1);
	setenv("GIT_AUTHOR_EMAIL", "tester@example.com", 1);
	setenv("GIT_COMMITTER_NAME", "Tester", 1);
	setenv("GIT_COMMITTER_EMAIL", "tester@example.com", 1);
}

static const char *keep(struct buf *text)
{
	buf_chomp(text);
	strv_push_owned(&results, buf_take(text));
	return results.items[results.len - 1];
}

static int run(const char *dir, const char *const *args, struct capture *io)
{
	AUTO(strv_free) struct strv argv = { 0 };
	int status;

	strv_extend(&argv, ARGV("git", "-C", dir, "-c", "maintenance.auto=false"));
	strv_extend(&argv, args);
	status = spawn_capture(&(struct spawn){ .argv = strv_array(&argv) }, io, &test_err);
	assert_ok(status);
	return status;
}

const char *test_git_run(const char *dir, const char *const *args, const char *input,
			 const char *file, int line)
{
	AUTO(capture_free) struct capture io = { .input = input };

	io.input_len = input ? strlen(input) : 0;
	if (run(dir, args, &io) != 0) {
		print_error("git %s failed: %s%s\n", args[0], buf_str(&io.out),
			    buf_str(&io.errors));
		_fail(file, line);
	}
	return keep(&io.out);
}

int test_git_try(const char *dir, const char *const *args)
{
	AUTO(capture_free) struct capture io = { 0 };

	return run(dir, args, &io);
}

void test_git_init(const char *dir)
{
	test_git(".", "init", "--quiet", "--initial-branch=main", "--", dir);
}

const char *test_git_commit(const char *dir, const char *path, const char *content)
{
	AUTO_FREE char *full = xasprintf("%s/%s", dir, path);

	test_write(full, content);
	test_git(dir, "add", "--", path);
	test_git(dir, "commit", "--quiet", "--message", path);
	return test_git(dir, "rev-parse", "HEAD");
}

void test_git_fsck(const char *dir)
{
	AUTO(capture_free) struct capture io = { 0 };
	int status = run(dir, ARGV("fsck", "--no-progress"), &io);

	assert_string_equal(buf_str(&io.errors), "");
	assert_string_equal(buf_str(&io.out), "");
	assert_int_equal(status, 0);
}

const char *test_snapshot(const char *dir)
{
	/* Any write shows in the change time, which cannot be put back. */
	struct spawn find = { .argv = ARGV("find", ".", "-printf", "%p %m %T@ %C@ %s\\n"),
			      .dir = dir };
	AUTO(capture_free) struct capture io = { 0 };

	assert_ok(spawn_check(&find, &io, &test_err));
	return keep(&io.out);
}
