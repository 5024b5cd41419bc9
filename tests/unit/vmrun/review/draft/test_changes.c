#include "vmrun/review/draft/changes.h"

#include <sys/stat.h>

#include "common/os/file.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"

#define POEM "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\n"
#define ABSENT "1111111111111111111111111111111111111111"

/* "OLD>NEW " for each change between two trees of the repository here, or the error. */
static const char *compare(const char *old, const char *new)
{
	static struct buf text;
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(change_list_free) struct change_list list = { 0 };
	git_oid ids[2] = { 0 };

	assert_ok(libgit_open(".git", &repo, &test_err));
	if (old)
		assert_ok(git_oid_fromstr(&ids[0], old));
	assert_ok(git_oid_fromstr(&ids[1], new));
	if (changes_between(repo, &ids[0], &ids[1], &list, &test_err) < 0)
		return test_err.text;
	buf_truncate(&text, 0);
	for (size_t i = 0; i < list.len; i++)
		buf_printf(&text, "%s>%s ", list.items[i].old.path ?: "",
			   list.items[i].new.path ?: "");
	return buf_str(&text);
}

static const char *snapshot(void)
{
	test_git(".", "add", "--all");
	return test_git(".", "write-tree");
}

/* A tree with one object under count names. */
static const char *repeat(const char *kind, const char *id, int count, const char *name)
{
	AUTO(buf_free) struct buf entries = { 0 };

	for (int i = 0; i < count; i++)
		buf_printf(&entries, "%s %s\t%s%d\n", kind, id, name, i);
	return test_git_input(".", buf_str(&entries), "mktree", "--missing");
}

static const char *nest(const char *tree, int levels, int count, const char *name)
{
	while (levels-- > 0)
		tree = repeat("040000 tree", tree, count, name);
	return tree;
}

static void finds_every_kind_of_change(void **state)
{
	const char *old;

	(void)state;
	test_git_init(".");
	test_write("a", "becomes a folder\n");
	test_write("a.c", "edited\n");
	test_write("link", "becomes a symlink\n");
	test_write("mode", "mode\n");
	test_write("poem", POEM);
	test_write("same/file", "same\n");
	test_write("x/one", "twin\n");
	test_write("x/two", "twin\n");
	old = snapshot();
	test_git(".", "rm", "-rfq", "a", "link", "poem", "x");
	test_write("a/b", "new\n");
	test_write("a.c", "changed\n");
	assert_ok(symlink("a.c", "link"));
	assert_ok(chmod("mode", 0755));
	test_write("verse", POEM "nine\n");
	test_write("y/two", "twin\n");
	test_write("z/one", "twin\n");
	assert_string_equal(
		compare(old, snapshot()),
		"a> a.c>a.c >a/b link>link mode>mode poem>verse x/two>y/two x/one>z/one ");
}

static void absent_objects_are_not_needed(void **state)
{
	(void)state;
	test_git_init(".");
	assert_string_equal(compare(repeat("040000 tree", ABSENT, 1, "d"),
				    repeat("040000 tree", ABSENT, 1, "d")),
			    "");
	assert_string_equal(compare(repeat("100644 blob", ABSENT, 1, "a"),
				    repeat("100644 blob", ABSENT, 1, "b")),
			    "a0>b0 ");
	test_write("new", POEM);
	assert_string_equal(compare(repeat("100644 blob", ABSENT, 1, "a"), snapshot()),
			    "a0> >new ");
}

static void trees_of_billions_of_paths_are_refused(void **state)
{
	AUTO_FREE char *long_name = xasprintf("%0200d", 0);
	const char *files;

	(void)state;
	test_git_init(".");
	files = repeat("100644 blob", ABSENT, 100, "f");
	assert_contains(compare(NULL, nest(files, 5, 100, "d")), "200000 files");
	assert_contains(compare(NULL, nest(test_git_input(".", "", "mktree"), 6, 50, "d")),
			"200000 folders");
	assert_contains(compare(NULL, nest(files, 10, 10, long_name)), "bytes of paths");
	assert_contains(compare(NULL, nest(files, 21, 1, long_name)), "4096 bytes in one path");
}

static enum content_kind kind_of(const char *bytes, size_t len)
{
	AUTO(git_repository_free_ptr) git_repository *repo = NULL;
	AUTO(content_free) struct content content = { 0 };
	struct side side = { .path = (char[]){ "file" }, .mode = GIT_FILEMODE_BLOB };

	assert_ok(file_write("file", bytes ?: "", len, 0644, &test_err));
	assert_ok(git_oid_fromstr(&side.id,
				  bytes ? test_git(".", "hash-object", "-w", "file") : ABSENT));
	assert_ok(libgit_open(".git", &repo, &test_err));
	assert_ok(content_load(repo, &side, &content, &test_err));
	return content.kind;
}

#define KIND_OF(literal) kind_of(literal, sizeof(literal) - 1)

static void a_nul_does_not_hide_a_script(void **state)
{
	AUTO_FREE char *zeros = xcalloc(CONTENT_BYTES_MAX + 1, 1);

	(void)state;
	test_git_init(".");
	assert_int_equal(KIND_OF("ls #\0\n"), CONTENT_TEXT);
	assert_int_equal(KIND_OF("#!/bin/sh\nls\n\0\0\0\0\0\0\0\0"), CONTENT_TEXT);
	assert_int_equal(KIND_OF("caf\xe9\n"), CONTENT_TEXT);
	assert_int_equal(KIND_OF("\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), CONTENT_BINARY);
	assert_int_equal(kind_of(zeros, CONTENT_BYTES_MAX + 1), CONTENT_TOO_LARGE);
	assert_int_equal(kind_of(NULL, 0), CONTENT_MISSING);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(finds_every_kind_of_change),
		scratch_test(absent_objects_are_not_needed),
		scratch_test(trees_of_billions_of_paths_are_refused),
		scratch_test(a_nul_does_not_hide_a_script),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
