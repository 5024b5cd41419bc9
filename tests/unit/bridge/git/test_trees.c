/* The words of a refusal. What is refused is tested with real pushes, beside the inbox. */
#include "bridge/git/trees.h"
#include "common/base/buf.h"
#include "common/base/str.h"
#include "tests/unit/support/test.h"

/* In full, it would overflow the error, and be cut in the middle of a character. */
static void a_long_name_is_quoted_in_part(void **state)
{
	AUTO(buf_free) struct buf content = { 0 };
	struct trees trees = { 0 };
	git_odb *odb;
	git_oid id;

	(void)state;
	buf_puts(&content, "100644 /");
	while (content.len < ERR_TEXT_MAX)
		buf_puts(&content, "é");
	buf_append(&content, "\0an id of twenty bytes", 1 + GIT_OID_RAWSZ);
	git_libgit2_init();
	assert_int_equal(git_repository_init(&trees.repo, ".", true), 0);
	assert_int_equal(git_repository_odb(&odb, trees.repo), 0);
	assert_int_equal(git_odb_write(&id, odb, content.data, content.len, GIT_OBJECT_TREE), 0);
	assert_int_equal(git_odb_new(&trees.base), 0);

	assert_fails(trees_check(&trees, &id, &test_err), "a forbidden name: '/éé");
	assert_true(str_ends_with(test_err.text, "é...'"));
	trees_free(&trees);
	git_odb_free(trees.base);
	git_odb_free(odb);
	git_repository_free(trees.repo);
	git_libgit2_shutdown();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_long_name_is_quoted_in_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
