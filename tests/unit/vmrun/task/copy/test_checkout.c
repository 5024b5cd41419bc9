/* A task that is seeded from a copy gets what it would from the checkout itself. */
#include "common/os/file.h"
#include "tests/unit/support/canary.h"
#include "tests/unit/vmrun/task/copy/rig.h"
#include "vmrun/state/project/refs.h"
#include "vmrun/state/project/task_base.h"

#define ORIGIN                                                                                     \
	"git init -qb main origin; cd origin; git config uploadpack.allowFilter true\n"            \
	"mkdir in out; for n in 1 2 3; do echo $n in >in/file; echo $n out >out/file\n"            \
	"git add .; git commit -qm $n; git tag -am Tag v$n; done; cd ..\n"

static const char *list_objects(const struct side *side)
{
	return test_git(".", "--git-dir", side->task.project.bare_clone, "rev-list", "--objects",
			"--missing=print", "--no-object-names", "--all");
}

static void launch(struct rig *rig, const char *checkout)
{
	rig_launch(rig, checkout);
	assert_string_equal(list_objects(&rig->here), list_objects(&rig->there));
}

static const char *told(const struct rig *rig, const char *field)
{
	return msg_get(&rig->there.seed.request, field) ?: "(absent)";
}

static const char *show(const struct rig *rig, const char *commit, const char *path)
{
	AUTO_FREE char *name = xasprintf("%s:%s", commit, path);

	return test_git(".", "--git-dir", rig->there.task.project.bare_clone, "show", name);
}

static void branches_tags_and_ignore_rules_arrive(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(ORIGIN
	   "git clone -q origin app; cd app; echo '*.log' >.git/info/exclude\n"
	   "echo '*.tmp' >../ignore; git config core.excludesFile \"$PWD/../ignore\"\n"
	   "git checkout -q --track -b 'si\"de' origin/main; git commit -q --allow-empty -m Side\n"
	   "git push -qu origin HEAD");
	launch(&rig, "app");
	assert_contains(told(&rig, "offer_refs"), "refs/tags/v2");
	assert_string_equal(told(&rig, "ignore"), "*.tmp\n");
	assert_string_equal(told(&rig, "offer_origin_head"), "refs/remotes/origin/main");
	rig.base = "v1";
	launch(&rig, "app");
	assert_string_equal(show(&rig, told(&rig, "base"), "in/file"), "1 in");
}

static void a_worktree_is_the_same_project(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;
	AUTO_FREE char *project = NULL;

	(void)state;
	sh(ORIGIN "git -C origin worktree add -q --detach ../tree; cd tree\n"
		  "git commit -q --allow-empty -m Detached");
	launch(&rig, "origin");
	project = xstrdup(rig.there.task.project.dir);
	launch(&rig, "tree");
	assert_string_equal(rig.there.task.project.dir, project);
	assert_string_equal(test_git("shares/tree", "log", "-1", "--format=%s"), "Detached");
	assert_string_equal(test_git("shares/tree", "status", "--porcelain"), "");
}

static void a_base_that_no_ref_reaches_is_not_in_the_share(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(ORIGIN "cd origin; echo lost >in/file; git commit -qam Lost; git reset -q --hard HEAD~");
	rig.base = "HEAD@{1}";
	launch(&rig, "origin");
	assert_string_equal(show(&rig, told(&rig, "base"), "in/file"), "lost");
	assert_string_equal(
		test_git("shares/origin", "log", "--all", "--topo-order", "--format=%s"),
		"3\n2\n1");
}

static void uncommitted_changes_arrive_as_git_would_commit_them(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh("git init -qb main app; cd app");
	launch(&rig, "app");
	assert_null(rig.copy.base);
	sh("cd app; git config filter.crypt.clean 'tr a-z n-za-m'\n"
	   "echo 'vault filter=crypt' >.gitattributes; echo " CANARY " | tee vault >.env");
	rig.dirty = true;
	launch(&rig, "app");
	sh("cd app; git add .gitattributes; git commit -qm First");
	launch(&rig, "app");
	assert_string_equal(show(&rig, told(&rig, "dirty"), "vault"), "pnanel-va-gur-purpxbhg");
	assert_false(canary_is_under(THERE, CANARY));
}

static void another_tasks_work_can_be_the_start(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;
	AUTO(ref_list_free) struct ref_list changes = { 0 };
	AUTO_FREE char *from = NULL, *objects = NULL, *pack = NULL, *latest = NULL;
	const char *work;

	(void)state;
	sh(ORIGIN "git clone -q origin guest");
	work = test_git_commit("guest", "new", "work\n");
	launch(&rig, "origin");
	from = xstrdup(rig.here.task.name);
	objects = project_task_objects(&rig.here.task.project, from);
	pack = xasprintf("%s/pack/pack", objects);
	latest = xasprintf("refs/heads/%s/latest", from);
	test_git_input("guest", "HEAD\n^HEAD~\n", "pack-objects", "-q", "--revs", pack);
	ref_list_push(&changes, latest, work);
	assert_ok(refs_write(&rig.here.task.project, &changes, &test_err));
	rig.from = from;
	rig_launch(&rig, "origin");
	assert_string_equal(told(&rig, "head"), work);
	assert_string_equal(show(&rig, work, "new"), "work");
}

static void submodules_and_lfs_content_arrive(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;
	AUTO_FREE char *base = NULL, *script = NULL;

	(void)state;
	sh(ORIGIN
	   "git() { command git -c protocol.file.allow=always \"$@\"; }\n"
	   "large() { id=$(echo $1 | sha256sum | cut -c-64)\n"
	   "dir=$(git rev-parse --git-dir)/lfs/objects/$(echo $id | sed -E "
	   "'s,(..)(..).*,\\1/\\2,')\n"
	   "mkdir -p $dir; echo $1 >$dir/$id\n"
	   "printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n' \\\n"
	   "$id $(echo $1 | wc -c) >large; git add large; git commit -qm Large; }\n"
	   "git init -qb main middle; cd middle; git submodule -q add ../origin deep/er\n"
	   "git commit -qm Middle; cd ..; git init -qb main app; cd app\n"
	   "git submodule -q add ../middle lib; git submodule -q add ../origin unused\n"
	   "git submodule -q update --init --recursive; (cd lib; large inner); git add lib\n"
	   "large " CANARY "; large outer; git submodule -q deinit -f unused");
	launch(&rig, "app");
	assert_string_equal(told(&rig, "module"), "lib");
	assert_string_equal(told(&rig, "lfs_missing"), "(absent)");
	base = task_base_dir(&rig.there.task.project, rig.there.task.name);
	script = xasprintf("grep -rqx inner %s/objects/lfs; grep -rqx outer %s/objects/lfs", base,
			   base);
	sh(script);
	assert_string_equal(test_git("shares/app/lib/deep/er", "log", "--format=%s"), "3\n2\n1");
	assert_false(canary_is_under(THERE, CANARY));
}

static void a_shallow_clone_can_be_deepened(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(ORIGIN "git clone -q --depth 1 file://$PWD/origin app");
	launch(&rig, "app");
	assert_string_equal(told(&rig, "shallow"), told(&rig, "base"));
	assert_string_equal(test_git("shares/app", "log", "--format=%s"), "3");
	test_git("app", "fetch", "-q", "--unshallow");
	launch(&rig, "app");
	assert_string_equal(test_git("shares/app", "log", "--format=%s"), "3\n2\n1");
}

static void a_sparse_and_partial_clone_can_grow(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(ORIGIN "git clone -q --sparse --filter=blob:none file://$PWD/origin app\n"
		  "git -C app sparse-checkout set in");
	launch(&rig, "app");
	assert_contains(told(&rig, "sparse"), "/in/");
	assert_string_equal(told(&rig, "partial"), "1");
	test_git("app", "sparse-checkout", "add", "out");
	launch(&rig, "app");
	assert_string_equal(show(&rig, told(&rig, "base"), "out/file"), "3 out");
}

static void a_clone_that_borrows_has_history_only_for_the_task(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(ORIGIN
	   "git clone -q --shared origin app; cd origin; git commit -q --allow-empty -m " CANARY);
	launch(&rig, "app");
	assert_true(file_exists("shares/app/in/file"));
	assert_false(canary_is_under(THERE, CANARY));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(branches_tags_and_ignore_rules_arrive),
		scratch_test(a_worktree_is_the_same_project),
		scratch_test(a_base_that_no_ref_reaches_is_not_in_the_share),
		scratch_test(uncommitted_changes_arrive_as_git_would_commit_them),
		scratch_test(another_tasks_work_can_be_the_start),
		scratch_test(submodules_and_lfs_content_arrive),
		scratch_test(a_shallow_clone_can_be_deepened),
		scratch_test(a_sparse_and_partial_clone_can_grow),
		scratch_test(a_clone_that_borrows_has_history_only_for_the_task),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
