/* Most refusals are tested with real pushes, beside the inbox. */
#include "bridge/git/trees.h"
#include "common/base/buf.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "tests/unit/support/test.h"

static struct trees open_trees(void)
{
	struct trees trees = { 0 };

	git_libgit2_init();
	assert_int_equal(git_repository_init(&trees.repo, ".", true), 0);
	assert_int_equal(git_odb_new(&trees.base), 0);
	return trees;
}

static void close_trees(struct trees *trees)
{
	trees_free(trees);
	git_odb_free(trees->base);
	git_repository_free(trees->repo);
	git_libgit2_shutdown();
}

/* Replaces *id with the id of a tree whose one entry, "MODE NAME", points to it. */
static void wrap_in_tree(struct trees *trees, const char *entry, git_oid *id)
{
	AUTO(buf_free) struct buf content = { 0 };
	git_odb *odb;

	buf_append(&content, entry, strlen(entry) + 1);
	buf_append(&content, id->id, GIT_OID_RAWSZ);
	assert_int_equal(git_repository_odb(&odb, trees->repo), 0);
	assert_int_equal(git_odb_write(id, odb, content.data, content.len, GIT_OBJECT_TREE), 0);
	git_odb_free(odb);
}

/* In full, it would overflow the error, and be cut in the middle of a character. */
static void a_long_name_is_quoted_in_part(void **state)
{
	AUTO(close_trees) struct trees trees = open_trees();
	AUTO(buf_free) struct buf entry = { 0 };
	git_oid id = { .id = { 1 } };

	(void)state;
	buf_puts(&entry, "100644 /");
	while (entry.len < ERR_TEXT_MAX)
		buf_puts(&entry, "é");
	wrap_in_tree(&trees, entry.data, &id);
	assert_fails(trees_check(&trees, &id, &test_err), "a forbidden name: '/éé");
	assert_true(str_ends_with(test_err.text, "é...'"));
}

/* A guest chooses its trees' ids, and so can have the innermost checked first. */
static void a_tree_that_has_passed_still_adds_its_depth(void **state)
{
	AUTO(close_trees) struct trees trees = open_trees();
	git_oid id = { .id = { 1 } };

	(void)state;
	for (size_t depth = 1; depth <= limit_get(LIMIT_TREE_DEPTH); depth++) {
		wrap_in_tree(&trees, depth == 1 ? "100644 file" : "40000 d", &id);
		assert_ok(trees_check(&trees, &id, &test_err));
	}
	wrap_in_tree(&trees, "40000 d", &id);
	assert_fails(trees_check(&trees, &id, &test_err), "limit tree-depth=");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_long_name_is_quoted_in_part),
		scratch_test(a_tree_that_has_passed_still_adds_its_depth),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
