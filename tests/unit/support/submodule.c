#include "tests/unit/support/submodule.h"

#include "common/os/dir.h"

static void make_repo(const char *dir)
{
	AUTO_FREE char *same = xasprintf("the same in %s\n", dir);

	test_git_init(dir);
	test_git_commit(dir, "f", SUBMODULE_LINES);
	test_git_commit(dir, "same", same);
}

static void add(const char *dir, const char *url, const char *path)
{
	test_git(dir, "-c", "protocol.file.allow=always", "submodule", "-q", "add", url, path);
	test_git(dir, "commit", "--message", "Add a submodule");
}

void test_submodules_make(void)
{
	make_repo("inner");
	make_repo("lib");
	make_repo("checkout");
	add("lib", "../inner", "deep/inner");
	add("checkout", "../lib", "lib");
	test_git("checkout", "-c", "protocol.file.allow=always", "submodule", "-q", "update",
		 "--init", "--recursive");
	assert_ok(dir_remove("inner", &test_err));
	assert_ok(dir_remove("lib", &test_err));
}

void test_submodule_flatten(const char *path)
{
	AUTO_FREE char *entry = xasprintf(":%s", path);
	AUTO_FREE char *prefix = xasprintf("--prefix=%s/", path);
	const char *commit = test_git("guest", "rev-parse", entry);

	test_git("guest", "update-index", "--force-remove", path);
	test_git("guest", "read-tree", "-u", prefix, commit);
}

const char *test_submodule_commit(const char *content)
{
	const char *base = test_git("guest", "rev-parse", "origin/base:lib");
	AUTO_FREE char *entries =
		xasprintf("%s\n100644 blob %s\tf\n",
			  test_git("guest", "ls-tree", base, ".gitmodules", "deep", "same"),
			  test_git_input("guest", content, "hash-object", "-w", "--stdin"));
	const char *commit = test_git("guest", "commit-tree", "-p", base, "-m", "The agent's",
				      test_git_input("guest", entries, "mktree"));

	test_git("guest", "update-index", "--cacheinfo", "160000", commit, "lib");
	return commit;
}

void test_submodule_push(struct test_task *task, const char *commit)
{
	const char *head = test_git("guest", "rev-parse", "HEAD");

	test_git("guest", "update-ref", "HEAD", commit);
	test_task_push(task, "saved/submodules/lib");
	test_git("guest", "update-ref", "HEAD", head);
	test_task_push(task, "latest");
}
