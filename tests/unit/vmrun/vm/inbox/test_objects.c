/* What a push may hold, on every kind of base. */
#include <git2.h>
#include <string.h>

#include "common/limits/limits.h"
#include "common/os/file.h"
#include "tests/unit/vmrun/vm/inbox/rig.h"

#define TO_WORK "HEAD:refs/heads/work"

/* Writes a tree that git itself might not. Each entry is "MODE NAME", and all have the same id. */
static const char *forge_tree(const char *dir, const char *const *entries, const char *hex)
{
	AUTO(buf_free) struct buf tree = { 0 };
	git_oid id;

	assert_int_equal(git_oid_fromstr(&id, hex), 0);
	for (; *entries; entries++) {
		buf_append(&tree, *entries, strlen(*entries) + 1);
		buf_append(&tree, id.id, sizeof(id.id));
	}
	assert_ok(file_write("tree", tree.data, tree.len, 0600, &test_err));
	return test_git(dir, "hash-object", "-w", "--literally", "-t", "tree", "../tree");
}

static const char *some_tree(const char *dir)
{
	return forge_tree(dir, ARGV("100644 file"),
			  test_git_input(dir, "content", "hash-object", "-w", "--stdin"));
}

static void commit_on_base(const char *tree)
{
	test_git("guest", "update-ref", "HEAD",
		 test_git("guest", "commit-tree", "-p", rig.base, "-m", "forged", tree));
}

static void assert_bad_objects_are_refused(void)
{
	const char *inner = some_tree("guest");
	AUTO_FREE char *text = xasprintf("tree %s\nauthor nobody\ncommitter nobody\n\nx\n", inner);
	AUTO_FREE char *refspec = NULL;

	refspec = xasprintf("%s:refs/heads/bad",
			    test_git_input("guest", text, "hash-object", "-w", "--literally", "-t",
					   "commit", "--stdin"));
	assert_refused("missingEmail", refspec);
	commit_on_base(forge_tree("guest", ARGV("40000 .git"), inner));
	assert_refused("hasDotgit", "HEAD:refs/heads/bad", "HEAD~:refs/heads/good");
	commit_on_base(forge_tree("guest", ARGV("40000 .."), inner));
	assert_refused("hasDotdot", "HEAD:refs/heads/bad");
	commit_on_base(forge_tree("guest", ARGV("40000 a", "40000 a"), inner));
	assert_refused("duplicateEntries", "HEAD:refs/heads/bad");
	/* A spelling that git lets through, in a commit that is not the tip. */
	commit_on_base(forge_tree("guest", ARGV("40000 .g\u200bit"), inner));
	test_git("guest", "update-ref", "HEAD",
		 test_git("guest", "commit-tree", "-p", "HEAD", "-m", "tidy", inner));
	assert_refused("forbidden name: '.g<U+200B>it'", "HEAD:refs/heads/bad");
}

static void assert_work_lands(void)
{
	const char *second;

	test_git_commit("guest", "x", "1\n");
	assert_pushed(TO_WORK);
	second = test_git_commit("guest", "x", "2\n");
	assert_pushed(TO_WORK);
	assert_string_equal(rig_tip("refs/heads/t/work"), second);
	assert_string_equal(rig_tip("refs/vmrun/t/replaced"), "");
	/* With no base, fsck has a notice about the bare clone's unborn HEAD. */
	if (rig.base)
		test_git_fsck(rig.project.bare_clone);
}

static void bad_objects_are_refused(void **state)
{
	(void)state;
	rig_start();
	assert_bad_objects_are_refused();
}

static void a_tip_must_be_a_commit(void **state)
{
	(void)state;
	rig_start();
	test_git("guest", "tag", "-am", "note", "v1");
	assert_refused("point to a tag", "v1:refs/heads/work");
	assert_refused("point to a tree", "HEAD^{tree}:refs/heads/work");
}

static void trees_are_limited_as_they_would_unfold(void **state)
{
	AUTO(buf_free) struct buf deep = { 0 };
	const char *tree;

	(void)state;
	rig_start();
	tree = some_tree("guest");
	for (int i = 0; i < 20; i++)
		tree = forge_tree("guest", ARGV("40000 a", "40000 b", "40000 c", "40000 d"), tree);
	commit_on_base(tree);
	assert_refused("limit tree-paths=", TO_WORK);

	buf_printf(&deep, "100644,%s,", test_git("guest", "rev-parse", "HEAD~:README"));
	for (size_t i = 0; i < limit_get(LIMIT_TREE_DEPTH); i++)
		buf_puts(&deep, "d/");
	buf_puts(&deep, "file");
	test_git("guest", "update-index", "--add", "--cacheinfo", deep.data);
	commit_on_base(test_git("guest", "write-tree"));
	assert_refused("limit tree-depth=", TO_WORK);
}

static void the_users_own_history_is_not_judged(void **state)
{
	const char *odd;

	(void)state;
	rig_make_user();
	odd = forge_tree("user", ARGV("40000 .g\u200bit"), some_tree("user"));
	test_git("user", "read-tree", "--prefix=odd/", odd);
	test_git("user", "commit", "-qm", "odd");
	rig_launch("user", "t", "guest");
	assert_work_lands();
}

static void launch_from_clone(void **state, const char *option)
{
	AUTO_FREE char *url = xasprintf("file://%s/user", (char *)*state);

	rig_make_user();
	test_git("user", "config", "uploadpack.allowFilter", "true");
	test_git(".", "clone", "-q", "--sparse", option, url, "clone");
	rig_launch("clone", "t", "guest");
}

static void a_shallow_base_works(void **state)
{
	launch_from_clone(state, "--depth=1");
	assert_true(file_exists("guest/.git/shallow"));
	assert_work_lands();
}

static void a_blobless_base_works_and_is_as_strict(void **state)
{
	launch_from_clone(state, "--filter=blob:none");
	assert_true(project_is_partial(&rig.project));
	/* A new tree that names a blob which nobody here has. */
	assert_contains(test_git("guest", "rev-list", "--objects", "--missing=print", "HEAD"), "?");
	test_write("guest/old/beside", "new\n");
	test_git("guest", "add", "--sparse", "old/beside");
	assert_work_lands();
	assert_bad_objects_are_refused();
}

static void a_treeless_base_works(void **state)
{
	launch_from_clone(state, "--filter=tree:0");
	assert_work_lands();
}

static void history_that_the_guest_cut_off_is_refused(void **state)
{
	(void)state;
	rig_start();
	test_git_commit("guest", "x", "withheld\n");
	test_write("guest/.git/shallow", test_git_commit("guest", "x", "sent\n"));
	test_git("guest", "branch", "good", rig.base);
	assert_refused("shallow update not allowed", TO_WORK, "good:refs/heads/good");
}

static void a_project_with_no_commit_works(void **state)
{
	(void)state;
	test_git_init("user");
	rig_launch("user", "t", "guest");
	assert_work_lands();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(bad_objects_are_refused),
		rig_test(a_tip_must_be_a_commit),
		rig_test(trees_are_limited_as_they_would_unfold),
		rig_test(the_users_own_history_is_not_judged),
		rig_test(a_shallow_base_works),
		rig_test(a_blobless_base_works_and_is_as_strict),
		rig_test(a_treeless_base_works),
		rig_test(history_that_the_guest_cut_off_is_refused),
		rig_test(a_project_with_no_commit_works),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
