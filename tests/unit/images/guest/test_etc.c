#include <fcntl.h>
#include <sys/stat.h>

#include "common/os/file.h"
#include "images/guest/system/etc.h"
#include "images/guest/system/user.h"
#include "tests/unit/support/test.h"

static void assert_file(const char *path, const char *expected)
{
	AUTO(buf_free) struct buf content = { 0 };

	assert_ok(file_read(path, 4096, &content, &test_err));
	assert_string_equal(buf_str(&content), expected);
}

static void replaces_only_its_own_line(void **state)
{
	test_write("hosts", "127.0.0.1 localhost\n127.0.1.1\told\n10.1.1.1 db");
	assert_ok(etc_set_hostname(*state, "new", NULL, &test_err));
	assert_file("hosts", "127.0.0.1 localhost\n10.1.1.1 db\n127.0.1.1\tnew\n");
	assert_file("hostname", "new\n");
	assert_ok(etc_set_hostname(*state, "a", "a.example", &test_err));
	assert_file("hosts", "127.0.0.1 localhost\n10.1.1.1 db\n127.0.1.1\ta.example a\n");
}

static void writes_nothing_when_all_is_right(void **state)
{
	const struct timespec long_ago[2] = { { .tv_sec = 1 }, { .tv_sec = 1 } };
	struct stat st;

	assert_ok(etc_set_hostname(*state, "task", NULL, &test_err));
	assert_ok(utimensat(AT_FDCWD, "hosts", long_ago, 0));
	assert_ok(etc_set_hostname(*state, "task", NULL, &test_err));
	assert_ok(stat("hosts", &st));
	assert_int_equal(st.st_mtime, 1);
}

static void sets_git_up_once(void **state)
{
	test_write("gitconfig", "[a]\n\tb = c");
	assert_ok(etc_set_up_git(*state, &test_err));
	assert_ok(etc_set_up_git(*state, &test_err));
	assert_file("gitconfig", "[safe]\n\tdirectory = *\n[user]\n\tname = vmrun agent\n"
				 "\temail = agent@vmrun.invalid\n[a]\n\tb = c");
}

static void finds_shell_and_groups(void **state)
{
	AUTO(user_free) struct user user = { .name = "agent", .gid = 1000 };

	test_write("passwd", "agent2:x:1:1::/:/bin/false\nagent:x:1000:1000::/h:/bin/zsh\n");
	test_write("group", "sudo:x:27:bob,agent\nadm:x:4:agent2\nagent:x:1000:agent\n");
	user_look_up(&user, *state);
	assert_string_equal(user.shell, "/bin/zsh");
	assert_int_equal(user.group_count, 2);
	assert_int_equal(user.groups[0], 1000);
	assert_int_equal(user.groups[1], 27);
}

static void has_a_shell_without_any_tables(void **state)
{
	AUTO(user_free) struct user user = { .name = "agent", .gid = 1000 };

	user_look_up(&user, *state);
	assert_string_equal(user.shell, "/bin/sh");
	assert_int_equal(user.group_count, 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(replaces_only_its_own_line),
		scratch_test(writes_nothing_when_all_is_right),
		scratch_test(sets_git_up_once),
		scratch_test(finds_shell_and_groups),
		scratch_test(has_a_shell_without_any_tables),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
