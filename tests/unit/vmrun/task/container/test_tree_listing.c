#include "common/base/str.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/container/tree_listing.h"

#define LIST "100644 blob 1\tsrc/list"
#define OTHER "100644 blob 2\tsrc/other"

/* For a build that read src/list, and the names in src. */
static void hash_of(const char *const *entries, char hash[DIGEST_HEX_LEN + 1])
{
	AUTO(tree_listing_free) struct tree_listing tree = { 0 };
	AUTO(strv_free) struct strv inputs = { 0 };
	AUTO(strv_free) struct strv listed = { 0 };

	strv_extend(&tree.entries, entries);
	strv_push(&inputs, "src/list");
	strv_push(&listed, "src");
	tree_listing_hash(&tree, &inputs, &listed, hash);
}

static bool changes(const char *const *entries)
{
	char before[DIGEST_HEX_LEN + 1];
	char after[DIGEST_HEX_LEN + 1];

	hash_of(ARGV(LIST, OTHER), before);
	hash_of(entries, after);
	return !str_eq(before, after);
}

static void only_what_the_build_read_counts(void **state)
{
	(void)state;
	assert_false(changes(ARGV(LIST, "100644 blob 3\tsrc/other", "100644 blob 4\tREADME")));
	assert_true(changes(ARGV("100644 blob 3\tsrc/list", OTHER)));
	assert_true(changes(ARGV("100755 blob 1\tsrc/list", OTHER)));
	assert_true(changes(ARGV(OTHER)));
	assert_true(changes(ARGV(LIST, OTHER, "100644 blob 3\tsrc/new")));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(only_what_the_build_read_counts) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
