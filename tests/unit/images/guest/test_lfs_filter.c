/* Real git drives the filter, which is this program run with an argument. */
#include <string.h>

#include "common/wire/lfs.h"
#include "images/guest/clone/lfs_filter.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"

#define CONTENT_LEN 200000 /* several packets, and more than LFS_KEY_SPAN */

/* Contents that differ only in their last byte, so that they share a key. */
static char *content_ending(char last)
{
	return xasprintf("%*c", CONTENT_LEN, last);
}

static char *pointer_to(char digit, struct lfs_pointer *pointer)
{
	struct buf text = { 0 };

	*pointer = (struct lfs_pointer){ .size = CONTENT_LEN };
	memset(pointer->id, digit, LFS_ID_LEN);
	lfs_pointer_format(pointer, &text);
	return buf_take(&text);
}

/* Returns the pointer. */
static char *give(char digit)
{
	struct lfs_pointer pointer;
	char *text = pointer_to(digit, &pointer);
	AUTO_FREE char *content = content_ending(digit);
	AUTO_FREE char *like = lfs_like_dir("store", content, CONTENT_LEN);
	AUTO_FREE char *entry = xasprintf("%s/%s", like, pointer.id);
	AUTO_FREE char *path = xasprintf("store/%s", pointer.id);

	test_write(entry, "");
	test_write(path, content);
	return text;
}

static void make_repo(void)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *command = xasprintf("'%s' ../store", self);

	test_git_init("repo");
	test_git("repo", "config", "filter.lfs.process", command);
	test_git("repo", "config", "filter.lfs.required", "true");
	test_write("repo/.gitattributes", "*.bin filter=lfs\n");
}

/* Asserts that file is stored as blob, and that blob is checked out as file. */
static void assert_pair(const char *file, const char *blob)
{
	const char *id = test_git_input("repo", blob, "hash-object", "--stdin");

	test_write("repo/a.bin", file);
	test_git("repo", "add", "a.bin");
	assert_string_equal(test_git("repo", "rev-parse", ":a.bin"), id);
	assert_ok(unlink("repo/a.bin"));
	test_git("repo", "checkout", "a.bin");
	assert_string_equal(test_git("repo", "hash-object", "--no-filters", "a.bin"),
			    test_git_input("repo", file, "hash-object", "--stdin"));
}

static void swaps_given_content_for_its_pointer(void **state)
{
	(void)state;
	make_repo();
	for (const char *digit = "12"; *digit; digit++) {
		AUTO_FREE char *pointer = give(*digit);
		AUTO_FREE char *content = content_ending(*digit);

		assert_pair(content, pointer);
	}
}

static void lets_all_else_through(void **state)
{
	struct lfs_pointer unused;
	AUTO_FREE char *changed = content_ending('2');
	AUTO_FREE char *absent = pointer_to('3', &unused);

	(void)state;
	make_repo();
	free(give('1'));
	assert_pair(changed, changed);
	assert_pair(absent, absent);
	assert_pair("", "");
}

static void parses_only_canonical_pointers(void **state)
{
	struct lfs_pointer pointer, parsed;
	AUTO_FREE char *text = pointer_to('a', &pointer);
	size_t len = strlen(text);

	(void)state;
	assert_true(lfs_pointer_parse(text, len, &parsed));
	assert_string_equal(parsed.id, pointer.id);
	assert_int_equal(parsed.size, pointer.size);
	for (size_t i = 0; i < len; i++) {
		AUTO_FREE char *damaged = xstrdup(text);

		damaged[i] = '-';
		assert_false(lfs_pointer_parse(text, i, &parsed));
		assert_int_equal(lfs_pointer_parse(damaged, len, &parsed), text[i] == '-');
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		scratch_test(swaps_given_content_for_its_pointer),
		scratch_test(lets_all_else_through),
		cmocka_unit_test(parses_only_canonical_pointers),
	};

	if (argc > 1)
		return lfs_filter_run(stdin, stdout, argv[1], &test_err) < 0;
	return cmocka_run_group_tests(tests, NULL, NULL);
}
