#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/state/checkout/checkout.h"

static void opens_any_path_from_below_and_through_a_link(void **state)
{
	const char *const names[] = { "a b,c&d'e<f.g", "größe:1", "two\nlines", "ends\n", "-x" };

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		AUTO(checkout_free) struct checkout checkout = { 0 };
		AUTO_FREE char *top = xasprintf("%s/%s", (char *)*state, names[i]);
		AUTO_FREE char *git_dir = xasprintf("%s/.git", top);
		AUTO_FREE char *commit = NULL;
		const char *head;

		test_git_init(top);
		head = test_git_commit(top, "sub/file", "1");
		unlink("link");
		assert_ok(symlink(top, "link"));
		assert_ok(checkout_open("link/sub", &checkout, &test_err));
		assert_string_equal(checkout.top, top);
		assert_string_equal(checkout.git_dir, git_dir);
		assert_string_equal(checkout.common_dir, git_dir);
		assert_ok(checkout_resolve(&checkout, NULL, &commit, &test_err));
		assert_string_equal(commit, head);
	}
}

static void refuses_what_it_cannot_serve(void **state)
{
	struct checkout checkout;

	setenv("GIT_CEILING_DIRECTORIES", *state, 1);
	test_write("plain/file", "");
	assert_fails(checkout_open("plain", &checkout, &test_err), "git init");
	assert_fails(checkout_open("absent", &checkout, &test_err), "No such file");
	test_git(".", "init", "--bare", "bare");
	assert_fails(checkout_open("bare", &checkout, &test_err), "is a bare repository");
	test_git(".", "init", "--object-format=sha256", "modern");
	assert_fails(checkout_open("modern", &checkout, &test_err), "SHA-256");
	test_git_init("repo");
	assert_fails(checkout_open("repo/.git", &checkout, &test_err), "working tree");
	if (geteuid() == 0 && chown("repo", 12345, 12345) == 0)
		assert_fails(checkout_open("repo", &checkout, &test_err), "safe.directory");
}

static void says_when_git_is_missing(void **state)
{
	const char *inherited = getenv("PATH");
	AUTO_FREE char *path = xstrdup(inherited ? inherited : "/usr/bin");
	struct checkout checkout;
	int result;

	setenv("PATH", *state, 1);
	result = checkout_open(".", &checkout, &test_err);
	setenv("PATH", path, 1);
	assert_fails(result, "apt-get install git");
}

static void ignores_an_inherited_repository(void **state)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO_FREE char *other = xasprintf("%s/other/.git", (char *)*state);
	int result;

	test_git_init("repo");
	test_git_init("other");
	setenv("GIT_DIR", other, 1);
	result = checkout_open("repo", &checkout, &test_err);
	unsetenv("GIT_DIR");
	assert_ok(result);
	assert_contains(checkout.common_dir, "/repo/.git");
}

static void assert_resolves(const struct checkout *checkout, const char *rev, const char *expected)
{
	AUTO_FREE char *commit = NULL;

	assert_ok(checkout_resolve(checkout, rev, &commit, &test_err));
	assert_string_equal(commit ? commit : "none", expected);
}

static void resolves_commits_only(void **state)
{
	const char *const bad[] = { "nope", "--all", "-h", "^HEAD", "HEAD:a", "HEAD~1..HEAD", "" };
	AUTO(checkout_free) struct checkout checkout = { 0 };
	const char *first;
	char *commit;

	(void)state;
	test_git_init("repo");
	assert_ok(checkout_open("repo", &checkout, &test_err));
	assert_resolves(&checkout, NULL, "none");
	first = test_git_commit("repo", "a", "1");
	test_git("repo", "tag", "-m", "v1", "v1");
	assert_resolves(&checkout, NULL, test_git_commit("repo", "b", "2"));
	assert_resolves(&checkout, "v1", first);
	assert_resolves(&checkout, "HEAD~1", first);
	assert_resolves(&checkout, ":/^a", first);
	for (size_t i = 0; i < ARRAY_LEN(bad); i++)
		assert_fails(checkout_resolve(&checkout, bad[i], &commit, &test_err), "no commit");

	test_write("repo/.git/refs/heads/main", "1111111111111111111111111111111111111111\n");
	assert_fails(checkout_resolve(&checkout, NULL, &commit, &test_err), "git fsck");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(opens_any_path_from_below_and_through_a_link),
		scratch_test(refuses_what_it_cannot_serve),
		scratch_test(says_when_git_is_missing),
		scratch_test(ignores_an_inherited_repository),
		scratch_test(resolves_commits_only),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
