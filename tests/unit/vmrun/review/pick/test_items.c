#include <ctype.h>
#include <sys/stat.h>

#include "common/os/file.h"
#include "tests/unit/vmrun/review/pick/rig.h"

#define GAP "1\n2\n3\n4\n5\n6\n7\n8\n"

static void load_change(struct rig *rig, const char *old, const char *new)
{
	rig_start(rig, ARGV("f", old));
	test_write("guest/f", new);
	rig_load(rig);
	rig_choose_all(rig, 1);
}

static void assert_result(struct rig *rig, const char *content)
{
	assert_ok(rig_publish(rig));
	assert_blob(rig, "picked:f", content);
}

static void an_id_follows_its_content_not_its_place(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	struct item first;

	(void)state;
	load_change(&rig, GAP GAP, GAP GAP "last\n");
	first = rig.pick.items[0];
	assert_true(isalpha(first.id[0]));
	assert_int_equal(strlen(first.id), 12);

	test_write("guest/f", "new\n" GAP GAP "last\n");
	rig_load(&rig);
	assert_int_equal(pick_find(&rig.pick, first.id), 1);

	test_write("guest/f", GAP GAP "last\r\n");
	test_write("guest/g", "last\n");
	rig_load(&rig);
	assert_int_equal(pick_find(&rig.pick, first.id), -1);
}

static void identical_hunks_have_ids_of_their_own(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	struct item first;

	(void)state;
	load_change(&rig, GAP GAP GAP GAP, GAP "x\n" GAP "x\n" GAP "x\n" GAP);
	assert_int_equal(rig.pick.len, 3);
	for (size_t i = 0; i < rig.pick.len; i++)
		assert_int_equal(pick_find(&rig.pick, rig.pick.items[i].id), i);
	first = rig.pick.items[0];

	test_write("guest/f", GAP GAP "x\n" GAP "x\n" GAP);
	rig_load(&rig);
	assert_int_equal(pick_find(&rig.pick, first.id), -1);
}

static void the_id_of_a_part_splits_its_hunk(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	AUTO_FREE char *second = NULL;
	AUTO_FREE char *third = NULL;

	(void)state;
	load_change(&rig, "a\nb\nc", "A\nb\nc\nd");
	second = xasprintf("%s.2", rig.pick.items[0].id);
	third = xasprintf("%s.3", rig.pick.items[0].id);
	assert_int_equal(pick_find(&rig.pick, third), -1);
	assert_int_equal(rig.pick.len, 1);
	assert_int_equal(pick_find(&rig.pick, second), 1);
	assert_int_equal(pick_find(&rig.pick, second), 1);
	assert_false(pick_can_split(&rig.pick, 0));

	rig.pick.items[1].choice = CHOICE_SKIP;
	assert_result(&rig, "A\nb\nc");
	rig_choose_all(&rig, 1);
	rig.pick.items[0].choice = CHOICE_DROP;
	assert_result(&rig, "a\nb\nc\nd");
}

static void edits_are_exact(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	(void)state;
	load_change(&rig, "\n\r\n\xff\r\nend", "\n\r\n\xfe\r\nend\r\nmore");
	pick_editable(&rig.pick, 0, &text);
	assert_ok(rig_edit(&rig, 0, text.data));
	assert_result(&rig, "\n\r\n\xfe\r\nend\r\nmore");

	/* The editor has stripped two spaces and added an empty line. */
	assert_ok(rig_edit(&rig, 0, "# Help\n\n\r\n \xff\r\n+# mine\r\n end\n\\ No newline\n\n"));
	assert_result(&rig, "\n\r\n\xff\r\n# mine\r\nend");

	assert_ok(rig_edit(&rig, 0, " \n-\r\n-\xff\r\n end\n\\\n+more\r"));
	assert_result(&rig, "\nend\r\nmore\r\n");
}

static void a_bad_edit_changes_nothing(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	load_change(&rig, "a\nb\nc\n", "a\nB\nc\n");
	assert_fails(rig_edit(&rig, 0, " a\n+B\n c\n"), "line 3 is not what the file has");
	assert_fails(rig_edit(&rig, 0, " a\n-b\nB\n c\n"), "line 3 starts with none");
	assert_fails(rig_edit(&rig, 0, " a\n-b\n c\n d\n"), "line 4");
	assert_fails(rig_edit(&rig, 0, " a\n-b\n c\n\\\n"), "line 3");
	assert_fails(rig_edit(&rig, 0, ""), "missing");
	assert_null(rig.pick.items[0].edit);
	assert_result(&rig, "a\nB\nc\n");
}

static void edits_of_two_parts_can_cross(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	load_change(&rig, "a\nb\nc\nd\n", "A\nb\nc\nD\n");
	assert_int_equal(pick_split(&rig.pick, 0), 2);
	assert_ok(rig_edit(&rig, 0, " a\n b\n-c\n+C\n"));
	assert_ok(rig_edit(&rig, 1, "-b\n+B\n-c\n d\n"));
	assert_result(&rig, "a\nB\nC\nd\n");
}

static void a_new_file_can_be_edited(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	rig_start(&rig, ARGV("other", "other\n"));
	write_script("guest/f", "debug\nwork");
	rig_load(&rig);
	assert_int_equal(rig.pick.len, 1);
	assert_ok(rig_edit(&rig, 0, "+#!/bin/sh\n+work\n"));
	rig_choose_all(&rig, 1);
	assert_result(&rig, "#!/bin/sh\nwork\n");
	assert_contains(test_git("checkout", "ls-tree", "picked", "f"), "100755");
}

static void flagged_files_come_first(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	rig_start(&rig, ARGV("a", "a\n"));
	test_write("guest/a", "A\n");
	test_write("guest/z/.envrc", "echo hello\n");
	rig_load(&rig);
	assert_string_equal(change_path(rig.pick.items[0].change), "z/.envrc");
	assert_non_null(rig.pick.items[0].finding);
	assert_null(rig.pick.items[1].finding);
}

static void a_binary_and_its_mode_are_chosen_apart(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	const char bytes[64] = { 0 };

	(void)state;
	rig_start(&rig, ARGV("f", "text\n"));
	assert_ok(file_write("guest/f", bytes, sizeof(bytes), 0644, &test_err));
	assert_int_equal(chmod("guest/f", 0755), 0);
	rig_load(&rig);
	assert_fails(rig_edit(&rig, rig_find(&rig, "f", ITEM_FILE), ""), "cannot be edited");
	rig_choose(&rig, "f", ITEM_FILE, 1);
	assert_ok(rig_publish(&rig));
	assert_string_equal(test_git("checkout", "ls-tree", "picked") + strlen("100644"),
			    test_git("guest", "ls-tree", "HEAD") + strlen("100755"));
	assert_contains(test_git("checkout", "ls-tree", "picked"), "100644");
}

static void assert_clash(struct rig *rig, size_t comer, size_t holder)
{
	rig_choose_all(rig, 1);
	rig->pick.items[holder].choice = 2;
	assert_fails(rig_rehearse(rig), "is in its way");
	assert_contains(test_err.text, rig->pick.items[comer].id);
	assert_contains(test_err.text, rig->pick.items[holder].id);
}

static void a_path_must_be_given_up_before_it_is_taken(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	rig_start(&rig, ARGV("file", "one\n", "file.c", "two\n", "dir/in", "three\n", "old", GAP));
	test_git("guest", "rm", "--quiet", "file", "dir/in");
	test_git("guest", "mv", "old", "dir");
	test_write("guest/file/in", "four\n");
	test_write("guest/file.c", "five\n");
	test_write("guest/old/in", "six\n");
	rig_load(&rig);
	assert_clash(&rig, rig_find(&rig, "file/in", ITEM_HUNK), rig_find(&rig, "file", ITEM_FILE));
	assert_clash(&rig, rig_find(&rig, "dir", ITEM_RENAME), rig_find(&rig, "dir/in", ITEM_FILE));
	assert_clash(&rig, rig_find(&rig, "old/in", ITEM_HUNK), rig_find(&rig, "dir", ITEM_RENAME));

	rig_choose_all(&rig, 2);
	rig_choose(&rig, "file", ITEM_FILE, 1);
	assert_ok(rig_publish(&rig));
	assert_string_equal(test_git("checkout", "rev-parse", "picked^{tree}"),
			    test_git("guest", "rev-parse", "HEAD^{tree}"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(an_id_follows_its_content_not_its_place),
		scratch_test(identical_hunks_have_ids_of_their_own),
		scratch_test(the_id_of_a_part_splits_its_hunk),
		scratch_test(edits_are_exact),
		scratch_test(a_bad_edit_changes_nothing),
		scratch_test(edits_of_two_parts_can_cross),
		scratch_test(a_new_file_can_be_edited),
		scratch_test(flagged_files_come_first),
		scratch_test(a_binary_and_its_mode_are_chosen_apart),
		scratch_test(a_path_must_be_given_up_before_it_is_taken),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
