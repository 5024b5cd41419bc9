#include <sys/file.h>
#include <sys/stat.h>

#include "common/os/file.h"
#include "tests/unit/support/test.h"

static void reads_up_to_a_limit(void **state)
{
	AUTO(buf_free) struct buf text = { 0 };

	(void)state;
	test_write("f", "12345");
	buf_puts(&text, "0");
	assert_ok(file_read("f", 5, &text, &test_err));
	assert_string_equal(buf_str(&text), "012345");
	assert_fails(file_read("f", 4, &text, &test_err), "larger than 4 bytes");
	assert_fails(file_read("/dev/zero", 4, &text, &test_err), "larger than 4 bytes");
	assert_fails(file_read("missing", 4, &text, &test_err), "cannot open missing");
	assert_int_equal(test_err.code, ENOENT);
}

static void never_writes_through_a_symlink(void **state)
{
	(void)state;
	assert_ok(symlink("target", "link"));
	assert_true(file_exists("link"));
	assert_fails(file_write("link", "x", 1, 0600, &test_err), "cannot write link");
	assert_false(file_exists("target"));
}

static void replaces_by_rename(void **state)
{
	AUTO(buf_free) struct buf text = { 0 };

	(void)state;
	test_write("f", "old");
	test_write("f.new", "left by a crash");
	assert_ok(link("f", "before"));
	assert_ok(file_replace("f", "new", 3, &test_err));
	assert_ok(file_read("before", 99, &text, &test_err));
	assert_ok(file_read("f", 99, &text, &test_err));
	assert_string_equal(buf_str(&text), "oldnew");
	assert_false(file_exists("f.new"));
}

static void a_failed_replacement_leaves_nothing(void **state)
{
	(void)state;
	assert_ok(mkdir("folder", 0700));
	assert_fails(file_replace("folder", "x", 1, &test_err), "cannot replace folder");
	assert_false(file_exists("folder.new"));
}

static void locks_exclude_until_closed(void **state)
{
	AUTO_FD int first = file_lock("lock", LOCK_SH, 0, &test_err);
	AUTO_FD int second = file_lock("lock", LOCK_SH, 0, &test_err);

	(void)state;
	assert_ok(first);
	assert_ok(second);
	assert_fails(file_lock("lock", LOCK_EX, 20, &test_err), "holds lock");
	assert_int_equal(test_err.code, EWOULDBLOCK);
	close_fd(&first);
	close_fd(&second);
	first = file_lock("lock", LOCK_EX, 0, &test_err);
	assert_ok(first);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(reads_up_to_a_limit),
		scratch_test(never_writes_through_a_symlink),
		scratch_test(replaces_by_rename),
		scratch_test(a_failed_replacement_leaves_nothing),
		scratch_test(locks_exclude_until_closed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
