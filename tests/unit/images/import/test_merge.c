#include <string.h>

#include "common/base/buf.h"
#include "images/import/merge.h"
#include "tests/unit/images/import/archives.h"
#include "tests/unit/support/test.h"

/* Layers are separated by '|', and their members by spaces. */
static int merge_text(const char *text, bool has_whiteouts, struct span *out)
{
	struct layers layers = { .has_whiteouts = has_whiteouts };
	AUTO(strv_free) struct strv parts = { 0 };
	AUTO(merge_free) struct merge merge = { 0 };

	strv_split(&parts, text, strlen(text), '|');
	for (size_t i = 0; i < parts.len; i++) {
		AUTO(strv_free) struct strv members = { 0 };

		strv_split(&members, parts.items[i], strlen(parts.items[i]), ' ');
		layers.items[layers.len++] = archive_of(strv_array(&members));
	}
	*out = span_of("", 0);
	if (merge_plan(&layers, &merge, &test_err) < 0 ||
	    merge_write(&merge, out->fd, &test_err) < 0)
		return -1;
	out->len = lseek(out->fd, 0, SEEK_END);
	return 0;
}

static void assert_merges(const char *layers, bool has_whiteouts, const char *expected)
{
	AUTO_FREE char *listing = NULL;
	struct span merged;

	assert_ok(merge_text(layers, has_whiteouts, &merged));
	listing = archive_listing(merged);
	assert_string_equal(listing, expected);
}

static void later_layers_replace_and_white_out(void **state)
{
	static const char *const cases[][2] = {
		{ "a=1 b=1|a=2", "./ ./b=1 ./a=2" },
		{ "d/ d/a=1|d/ d/b=2", "./ ./d/a=1 ./d/ ./d/b=2" },
		{ "d/e/a=1|d=2", "./ ./d=2" },
		{ "d=1|d/ d/a=2", "./ ./d/ ./d/a=2" },
		{ "d/e/a=1 b=1|.wh.d=", "./ ./b=1" },
		{ "d/a=1|d/.wh.a=", "./ ./d/" },
		{ "a=1|.wh.a=|a=3", "./ ./a=3" },
		{ "a=1|a=2 .wh.a=", "./ ./a=2" },
		{ "a=1|.wh.b= no/where/.wh.c= .wh..wh.plnk/1=", "./ ./a=1" },
		{ "d/a=1 d/e/a=1|d/.wh..wh..opq= d/b=2", "./ ./d/ ./d/b=2" },
		{ "d/a=1 d/e/a=1|d/e/b=2 d/.wh..wh..opq=", "./ ./d/ ./d/e/ ./d/e/b=2" },
		{ "a=1| |.wh..wh..opq= b=2", "./ ./b=2" },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_merges(cases[i][0], true, cases[i][1]);
	assert_merges("a=1 .wh.a=2", false, "./ ./a=1 ./.wh.a=2");
}

static void hard_links_keep_their_content(void **state)
{
	(void)state;
	assert_merges("a=1 b&a|c&./b", true, "./ ./a=1 ./b&./a ./c&./a");
	assert_merges("a=1 b&a|.wh.a=", true, "./ ./b=1");
	assert_merges("a=1 b&a|a=2", true, "./ ./b=1 ./a=2");
	assert_merges("a=1 a&a", true, "./ ./a=1");
}

static void symlinks_lead_only_within_the_root(void **state)
{
	(void)state;
	assert_merges("r/ l>/r|l/a=1", true, "./ ./r/ ./l>/r ./r/a=1");
	assert_merges("l>../../r|l/a=1", true, "./ ./r/ ./l>../../r ./r/a=1");
	assert_merges("r/a=1 l>r|l/.wh.a=", true, "./ ./r/ ./l>r");
	assert_merges("r/a=1 l>r|.wh.l=", true, "./ ./r/ ./r/a=1");
	assert_merges("r=1 l>r|l=2", true, "./ ./r=1 ./l=2");
	assert_merges("/caf\xc3\xa9=1 .//\xff=2", true, "./ ./caf\xc3\xa9=1 ./\xff=2");
}

static void owners_modes_and_attributes_stay(void **state)
{
	AUTO(archive_free_ptr) struct archive *tar = NULL;
	struct archive_entry *entry;
	struct span merged;
	const void *value;
	const char *name;
	size_t len;

	(void)state;
	assert_ok(merge_text("./", true, &merged));
	tar = tar_open(merged, &test_err);
	assert_int_equal(tar_next(tar, &entry, &test_err), 1);
	assert_int_equal(archive_entry_perm(entry), 04751);
	assert_int_equal(archive_entry_uid(entry), 33);
	assert_string_equal(archive_entry_uname(entry) ?: "", "");
	archive_entry_xattr_reset(entry);
	assert_int_equal(archive_entry_xattr_next(entry, &name, &value, &len), ARCHIVE_OK);
	assert_string_equal(name, "security.capability");
	assert_int_equal(len, 3);
	assert_memory_equal(value, "\1\0\2", 3);
}

static void an_entry_may_have_the_inode_number_of_the_output(void **state)
{
	struct span merged = span_of("", 0);
	const struct layers layers = { .items = { archive_posing_as(merged.fd) }, .len = 1 };
	AUTO(merge_free) struct merge merge = { 0 };
	AUTO_FREE char *listing = NULL;

	(void)state;
	assert_ok(merge_plan(&layers, &merge, &test_err));
	assert_ok(merge_write(&merge, merged.fd, &test_err));
	merged.len = lseek(merged.fd, 0, SEEK_END);
	listing = archive_listing(merged);
	assert_string_equal(listing, "./ ./a=1");
}

static void bad_entries_are_named(void **state)
{
	static const char *const cases[][2] = {
		{ "a=1|../a=1", "layer 2: ../a: its path has '..'" },
		{ "a/../../b=1", "'..'" },
		{ "a&missing", "no earlier file" },
		{ "d/ a&d", "no earlier file" },
		{ "a>b b>a a/c=1", "loop of symlinks" },
		{ "a=1 a/b=1", "leads to no folder" },
		{ ".=1", "must be a folder" },
		{ "d/a=1|d/.wh...=", "names no file" },
	};
	AUTO(buf_free) struct buf deep = { 0 };
	struct span merged;

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++)
		assert_fails(merge_text(cases[i][0], true, &merged), cases[i][1]);
	for (int i = 0; i <= IMPORT_DEPTH_MAX; i++)
		buf_puts(&deep, "d/");
	assert_fails(merge_text(buf_str(&deep), true, &merged), "more than 256 deep");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(later_layers_replace_and_white_out),
		cmocka_unit_test(hard_links_keep_their_content),
		cmocka_unit_test(symlinks_lead_only_within_the_root),
		cmocka_unit_test(owners_modes_and_attributes_stay),
		cmocka_unit_test(an_entry_may_have_the_inode_number_of_the_output),
		cmocka_unit_test(bad_entries_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
