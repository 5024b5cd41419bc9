/* Taking a pack from an inbox that a worker may have tampered with. */
#include <stdio.h>
#include <sys/stat.h>

#include "common/os/dir.h"
#include "common/os/file.h"
#include "tests/unit/support/test.h"
#include "vmrun/vm/inbox/pack.h"

#define NAME "pack-0123456789abcdef0123456789abcdef01234567"
#define SENT "inbox/objects/pack/" NAME
#define KEPT "task/pack/" NAME

static void make_inbox(void)
{
	test_write(SENT ".pack", "pack");
	test_write(SENT ".idx", "index");
	test_write(SENT ".keep", "");
	test_write("private", "the user's");
	assert_ok(dir_make("task/pack", 0700, &test_err));
}

static int take(void)
{
	AUTO(pack_free) struct pack pack = { 0 };

	return pack_take("inbox", "task", &pack, &test_err);
}

static void only_the_pack_and_its_index_move(void **state)
{
	AUTO(pack_free) struct pack pack = { 0 };
	AUTO(pack_free) struct pack again = { 0 };
	AUTO(strv_free) struct strv names = { 0 };
	struct stat st;

	(void)state;
	make_inbox();
	assert_int_equal(chmod(SENT ".pack", 04777), 0);
	assert_ok(pack_take("inbox", "task", &pack, &test_err));
	assert_false(file_exists(KEPT ".pack"));
	assert_ok(pack_place(&pack, &test_err));
	assert_int_equal(stat(KEPT ".pack", &st), 0);
	assert_int_equal(st.st_mode, S_IFREG | 0444);

	/* Withdrawing a second copy must not take the first away. */
	assert_ok(dir_remove("inbox", &test_err));
	make_inbox();
	assert_ok(pack_take("inbox", "task", &again, &test_err));
	assert_ok(pack_place(&again, &test_err));
	pack_withdraw(&again);
	assert_ok(dir_list("task/pack", &names, &test_err));
	assert_int_equal(names.len, 2);

	pack_withdraw(&pack);
	assert_int_equal(rmdir("task/pack"), 0);
}

static void links_and_special_files_are_refused(void **state)
{
	(void)state;
	make_inbox();
	assert_int_equal(unlink(SENT ".idx"), 0);
	assert_fails(take(), "cannot open");
	assert_int_equal(symlink("../../../private", SENT ".idx"), 0);
	assert_fails(take(), "cannot open");
	assert_int_equal(unlink(SENT ".idx"), 0);
	assert_int_equal(link("private", SENT ".idx"), 0);
	assert_fails(take(), "not a plain file");
	assert_int_equal(unlink(SENT ".idx"), 0);
	assert_int_equal(mkfifo(SENT ".idx", 0600), 0);
	assert_fails(take(), "not a plain file");
}

static void linked_folders_are_refused(void **state)
{
	(void)state;
	make_inbox();
	assert_int_equal(rename("inbox/objects", "elsewhere"), 0);
	assert_int_equal(symlink("../elsewhere", "inbox/objects"), 0);
	assert_fails(take(), "cannot open the inbox's packs");
	assert_int_equal(unlink("inbox/objects"), 0);
	assert_int_equal(mkdir("inbox/objects", 0700), 0);
	assert_int_equal(symlink("../../elsewhere/pack", "inbox/objects/pack"), 0);
	assert_fails(take(), "cannot open the inbox's packs");
}

static void a_pack_crosses_file_systems(void **state)
{
	AUTO(pack_free) struct pack pack = { 0 };
	AUTO(buf_free) struct buf content = { 0 };
	char far[] = "/dev/shm/vmrun-test-XXXXXX";
	int taken;

	(void)state;
	if (!mkdtemp(far))
		skip();
	assert_int_equal(symlink(far, "inbox"), 0);
	make_inbox();
	taken = pack_take(far, "task", &pack, &test_err);
	assert_ok(dir_remove(far, &test_err));
	assert_ok(taken);
	assert_ok(pack_place(&pack, &test_err));
	assert_ok(file_read(KEPT ".idx", 100, &content, &test_err));
	assert_string_equal(content.data, "index");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(only_the_pack_and_its_index_move),
		scratch_test(links_and_special_files_are_refused),
		scratch_test(linked_folders_are_refused),
		scratch_test(a_pack_crosses_file_systems),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
