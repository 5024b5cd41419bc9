#include "tests/unit/vmrun/state/project/fixture.h"

/* Returns the base. Leaves us in the bare clone. */
static const char *start(struct fixture *f)
{
	test_git_init("repo");
	test_git_commit("repo", "a", "1");
	fixture_open(f, "repo");
	assert_ok(fixture_launch(f, "t", NULL));
	fixture_set_ref(f, "refs/heads/t/latest", "");
	assert_ok(chdir(f->project.bare_clone));
	return msg_get(&f->clone, "base");
}

static int write_refs(const struct fixture *f, const char *const *names_and_ids)
{
	AUTO(ref_list_free) struct ref_list changes = { 0 };

	for (; *names_and_ids; names_and_ids += 2)
		ref_list_push(&changes, names_and_ids[0], names_and_ids[1]);
	return refs_write(&f->project, &changes, &test_err);
}

static void assert_branches(const struct fixture *f, const char *expected)
{
	AUTO(ref_list_free) struct ref_list refs = { 0 };
	AUTO(buf_free) struct buf names = { 0 };

	assert_ok(refs_read(&f->project, "refs/heads/t/", &refs, &test_err));
	for (size_t i = 0; i < refs.len; i++)
		buf_printf(&names, "%s\n", refs.items[i].name);
	buf_chomp(&names);
	assert_string_equal(buf_str(&names), expected);
	assert_string_equal(
		test_git(".", "for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/t/"),
		expected);
}

static void swaps_a_ref_and_a_folder(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *id = start(&f);

	(void)state;
	assert_ok(write_refs(
		&f, ARGV("refs/heads/t/z", id, "refs/heads/t/a", id, "refs/heads/t-2/a", id)));
	for (int packed = 0; packed < 2; packed++) {
		if (packed)
			test_git(".", "pack-refs", "--all");
		assert_fails(write_refs(&f, ARGV("refs/heads/t/a/b", id)), "in the way");
		assert_ok(write_refs(&f, ARGV("refs/heads/t/a/b/c", id, "refs/heads/t/a", "")));
		assert_branches(&f, "a/b/c\nz");
		if (packed)
			test_git(".", "pack-refs", "--all");
		assert_fails(write_refs(&f, ARGV("refs/heads/t/a", id)), "in the way");
		assert_ok(write_refs(&f, ARGV("refs/heads/t/a", id, "refs/heads/t/a/b/c", "",
					      "refs/heads/t/absent", "")));
		assert_branches(&f, "a\nz");
	}
	test_git_fsck(".");
}

static void a_bad_change_stops_them_all(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	AUTO_FREE char *overlong = xasprintf("refs/heads/t/%0251d", 0);
	const char *id = start(&f);

	(void)state;
	assert_fails(write_refs(&f, ARGV("refs/heads/t/ok", id, "refs/heads/t/a..b", id)),
		     "not a valid");
	assert_fails(write_refs(&f, ARGV("refs/heads/t/ok", id, "HEAD", id)), "not a valid");
	assert_fails(write_refs(&f, ARGV("refs/heads/t/ok", id, overlong, id)), "too long");
	assert_fails(write_refs(&f, ARGV("refs/heads/t/ok", id, "refs/heads/t/ok/b", id)),
		     "in the way");
	assert_fails(write_refs(&f, ARGV("refs/heads/t/ok", id, "refs/heads/t/ok", "")), "twice");
	assert_fails(write_refs(&f, ARGV("refs/heads/t/ok", id, "refs/heads/t/b",
					 "1111111111111111111111111111111111111111")),
		     "missing");
	assert_branches(&f, "");
}

static void stale_locks_block_nothing(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *id = start(&f);

	(void)state;
	assert_ok(write_refs(&f, ARGV("refs/heads/t/old", id)));
	test_git(".", "pack-refs", "--all");
	test_write("packed-refs.lock", "");
	test_write("refs/heads/t/a.lock", "");
	test_write("refs/heads/t/b/c.lock", "");
	assert_branches(&f, "old");
	assert_ok(write_refs(
		&f, ARGV("refs/heads/t/a", id, "refs/heads/t/b", id, "refs/heads/t/old", "")));
	assert_branches(&f, "a\nb");
}

static void takes_commits_that_libgit2_cannot_parse(void **state)
{
	AUTO(fixture_free) struct fixture f = { 0 };
	const char *base = start(&f);
	AUTO_FREE char *text = xasprintf("tree %s\nauthor nobody\ncommitter nobody\n\nold\n",
					 test_git(".", "rev-parse", "HEAD^{tree}"));
	const char *id = test_git_input(".", text, "hash-object", "-w", "-t", "commit",
					"--literally", "--stdin");

	(void)state;
	assert_ok(write_refs(&f, ARGV("refs/heads/t/odd", id, "refs/heads/t/b", base)));
	test_git(".", "pack-refs", "--all");
	assert_ok(write_refs(&f, ARGV("refs/heads/t/b", "")));
	assert_branches(&f, "odd");
	assert_ok(write_refs(&f, ARGV("refs/heads/t/odd", "")));
	assert_branches(&f, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(swaps_a_ref_and_a_folder),
		scratch_test(a_bad_change_stops_them_all),
		scratch_test(stale_locks_block_nothing),
		scratch_test(takes_commits_that_libgit2_cannot_parse),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
