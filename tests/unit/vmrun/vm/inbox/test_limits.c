/* Each limit on a push refuses by name, and lets the same push land once it is raised. */
#include "common/limits/limits.h"
#include "tests/unit/vmrun/vm/inbox/rig.h"

#define TO_WORK "HEAD:refs/heads/work"

static void adopt(const char *spec)
{
	AUTO(strv_free) struct strv list = { 0 };

	assert_ok(limits_set(&list, spec, &test_err));
	limits_adopt(&list);
}

static void commit_noise(const char *path, uint64_t seed)
{
	AUTO(buf_free) struct buf text = { 0 };

	while (text.len < 100 * KIB)
		buf_printf(&text, "%c", '0' + (int)test_random(&seed, 64));
	test_git_commit("guest", path, text.data);
}

static void assert_limited_by(const char *spec)
{
	AUTO_FREE char *named = xasprintf("(limit %s); raise it with --limit", spec);

	adopt(spec);
	assert_refused(named, TO_WORK, "HEAD:refs/heads/second");
	assert_contains(buf_str(&rig.events), named);
}

static void each_limit_refuses_by_name(void **state)
{
	(void)state;
	rig_start();
	commit_noise("a/b/one", 1);
	commit_noise("a/b/two", 2);
	for (const char *const *spec = ARGV("push-size=100K", "inflated-size=200K", "file-size=99K",
					    "objects=9", "tree-entries=2", "tree-depth=2",
					    "tree-paths=6", "branches=1", "storage=100K");
	     *spec; spec++)
		assert_limited_by(*spec);
	adopt("file-size=100K");
	assert_pushed(TO_WORK);
}

static void storage_adds_up_and_a_deletion_needs_none(void **state)
{
	(void)state;
	rig_start();
	adopt("storage=128K");
	commit_noise("one", 1);
	assert_pushed(TO_WORK);
	commit_noise("two", 2);
	assert_limited_by("storage=128K");
	adopt("storage=1K");
	assert_pushed(":refs/heads/work");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(each_limit_refuses_by_name),
		rig_test(storage_adds_up_and_a_deletion_needs_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
