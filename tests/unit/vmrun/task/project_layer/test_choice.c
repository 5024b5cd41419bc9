/* Which layer a task gets, in real repositories. The layers have records, but no disks. */
#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/str.h"
#include "common/os/spawn.h"
#include "images/store/layout.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"
#include "vmrun/task/gc/images.h"
#include "vmrun/task/project_layer/choice.h"

#define DATA "data"
#define IMAGE "default-1"

static const struct places places = { .state = (char[]){ "state" }, .data = (char[]){ DATA } };
static struct setup setup;
static struct choice choice;
static struct strv modules;
static struct strv ids;
static uint64_t disk_bytes;
static const char *image;

static void sh(const char *script)
{
	const struct spawn spawn = { .argv = ARGV("sh", "-ec", script), .dir = "repo" };

	assert_ok(spawn_check(&spawn, NULL, &test_err));
}

static const char *id_of(const char *rev)
{
	return test_git("repo", "rev-parse", rev);
}

static int enter(void **state)
{
	scratch_enter(state);
	test_git_init("repo");
	test_git_commit("repo", "lock", "1\n");
	strv_push(&setup.run, "make");
	strv_extend(&setup.inputs, ARGV("lock", "**/*.json"));
	disk_bytes = GIB;
	image = IMAGE;
	return 0;
}

static int leave(void **state)
{
	setup_free(&setup);
	choice_free(&choice);
	strv_free(&modules);
	strv_free(&ids);
	return scratch_leave(state);
}

static int try_choose(const char *base)
{
	AUTO(checkout_free) struct checkout checkout = { 0 };
	AUTO(task_free) struct task task = { .base = xstrdup(id_of(base)) };

	task.vm.disk_bytes = disk_bytes;
	project_at(places.state, "p", &task.project);
	assert_ok(checkout_open("repo", &checkout, &test_err));
	choice_free(&choice);
	return choice_make(&(struct layer_order){ &places, &checkout, &task, &setup }, image,
			   &choice, &test_err);
}

/* Asserts that a task at base needs a layer built at commit, and returns that layer's id. */
static const char *build(const char *base, const char *commit)
{
	AUTO(manifest_free) struct manifest manifest = { .kind = IMAGE_VARIABLES };

	assert_ok(try_choose(base));
	assert_non_null(choice.build_at);
	assert_string_equal(choice.build_at, id_of(commit));
	manifest.name = xstrdup("project repo");
	manifest.parent = xstrdup(choice.build_on ?: image);
	manifest.disk_bytes = disk_bytes;
	manifest.project = xstrdup("state/projects/p");
	manifest.commit = xstrdup(choice.build_at);
	strv_extend(&manifest.modules, strv_array(&modules));
	test_write(DATA "/" LAYOUT_IMAGES "/.new/file", "");
	strv_push_owned(&ids, layout_publish(DATA, DATA "/" LAYOUT_IMAGES "/.new", choice.prefix,
					     &manifest, &test_err));
	return ids.items[ids.len - 1];
}

static void assert_served_by(const char *base, const char *id)
{
	assert_ok(try_choose(base));
	assert_null(choice.build_at);
	assert_non_null(choice.stored);
	assert_string_equal(choice.stored, id);
}

static void assert_no_layer(const char *base)
{
	assert_ok(try_choose(base));
	assert_null(choice.build_at);
	assert_null(choice.stored);
}

/* Commits files that exist only in the index, which is much quicker. */
static void add_files(const char *dir, int count)
{
	AUTO_FREE char *script = xasprintf("seq -f \"100644 $(git rev-parse :lock)\t%s/%%g\" %d | "
					   "git update-index --index-info\n"
					   "git commit -qm files",
					   dir, count);

	sh(script);
}

static void setup_runs_again_only_for_its_inputs_commands_or_image(void **state)
{
	const char *first = build("HEAD", "HEAD");

	(void)state;
	test_git_commit("repo", "source", "1\n");
	strv_push(&setup.allow, "example.com");
	test_write("repo/lock", "uncommitted\n");
	assert_served_by("HEAD", first);
	test_git_commit("repo", "lock", "2\n");
	build("HEAD", "HEAD");
	test_git_commit("repo", "deep/in/package.json", "{}\n");
	build("HEAD", "HEAD");
	assert_served_by("HEAD~2", first);
	strv_push(&setup.run, "make more");
	build("HEAD", "HEAD");
	image = "default-2";
	build("HEAD", "HEAD");
}

static void a_layer_never_serves_a_base_that_does_not_reach_it(void **state)
{
	const char *older;

	(void)state;
	test_git_commit("repo", "token", "secret\n");
	build("HEAD", "HEAD");
	older = build("HEAD~", "HEAD~");
	assert_null(choice.build_on);
	sh("git rm -q token; git commit -q --amend --allow-empty -m scrubbed");
	assert_served_by("HEAD", older);
	sh("git checkout -q --orphan unrelated; git commit -qm unrelated");
	build("HEAD", "HEAD");
	assert_null(choice.build_on);
}

static void a_tasks_commit_counts_only_on_a_local_branch(void **state)
{
	const char *own;

	(void)state;
	sh("git checkout -q --detach; echo 2 >lock; git commit -qam task\n"
	   "git update-ref refs/remotes/vmrun/t/work HEAD; git tag tagged");
	own = build("HEAD", "main");
	assert_served_by("HEAD", own);
	sh("git branch mine");
	build("HEAD", "HEAD");
	sh("git checkout -q --detach $(git commit-tree -m foreign HEAD^{tree})");
	assert_no_layer("HEAD");
	strv_push(&setup.allow, "@npm");
	assert_fails(try_choose("HEAD"), "add: --allow '@npm'");
}

static void another_shape_or_a_smaller_disk_needs_another_layer(void **state)
{
	const char *whole = build("HEAD", "HEAD");

	(void)state;
	disk_bytes = 2 * GIB;
	assert_served_by("HEAD", whole);
	disk_bytes = GIB / 2;
	build("HEAD", "HEAD");
	sh("git sparse-checkout set in");
	build("HEAD", "HEAD");
	sh("git sparse-checkout set other");
	build("HEAD", "HEAD");
}

static void a_submodule_must_be_there_and_no_older(void **state)
{
	const char *first;

	(void)state;
	test_git_init("repo/lib");
	test_git_init("repo/lib/inner");
	test_git_commit("repo/lib/inner", "a", "1\n");
	test_git_commit("repo/lib/inner", "a", "2\n");
	test_write("repo/record",
		   "for d in lib/ ./; do git -C $d add .; git -C $d commit -qm m; done");
	sh(". ./record");
	for (const char *const *path = ARGV("lib", "lib/inner"); *path; path++) {
		AUTO_FREE char *dir = xasprintf("repo/%s", *path);

		strv_push_owned(&modules,
				xasprintf("%s %s", test_git(dir, "rev-parse", "HEAD"), *path));
	}
	first = build("HEAD", "HEAD");
	test_git_commit("repo/lib/inner", "a", "3\n");
	sh(". ./record");
	assert_served_by("HEAD", first);
	sh("git -C lib/inner reset -q --hard HEAD~2; . ./record");
	build("HEAD", "HEAD");
	sh("rm -rf lib/inner/.git");
	build("HEAD~", "HEAD~");
}

static void a_far_drift_updates_the_first_layer_without_setup(void **state)
{
	const char *first = build("HEAD", "HEAD");

	(void)state;
	add_files("a", PROJECT_LAYER_DRIFT_MAX);
	assert_served_by("HEAD", first);
	add_files("b", 1);
	assert_served_by("HEAD", build("HEAD", "HEAD"));
	test_git_commit("repo", ".gitattributes", "* text\n");
	build("HEAD", "HEAD");
	assert_string_equal(choice.build_on, first);
}

static void only_a_large_project_gets_one_with_no_setup(void **state)
{
	const char *lasting;

	(void)state;
	setup_free(&setup);
	add_files("a", PROJECT_LAYER_FILES_MIN - 2);
	assert_no_layer("HEAD");
	add_files("b", 1);
	build("HEAD", "HEAD");
	/* After one amend it goes below the commit that is being rewritten. */
	sh("git commit -q --amend -m again");
	lasting = build("HEAD", "HEAD~");
	sh("git commit -q --amend -m 'and again'");
	assert_served_by("HEAD", lasting);
	sh("git checkout -q --detach $(git commit-tree -m foreign HEAD^{tree})");
	assert_no_layer("HEAD");
}

static void choosing_leaves_the_checkout_as_it_is(void **state)
{
	const char *before;

	(void)state;
	build("HEAD", "HEAD");
	test_git_commit("repo", "source", "1\n");
	sh("git update-index --split-index; touch -d yesterday .git/sharedindex.*");
	before = test_snapshot("repo");
	assert_ok(try_choose("HEAD"));
	assert_string_equal(test_snapshot("repo"), before);
}

static bool is_stored(const char *id)
{
	AUTO_FREE char *dir = layout_path(DATA, id);

	return access(dir, F_OK) == 0;
}

static void spare_layers_are_bounded_and_a_tasks_layer_stays(void **state)
{
	AUTO(task_free) struct task task = { .name = xstrdup("t"), .repo = xstrdup("repo") };
	AUTO_FD int lock = -1;

	(void)state;
	for (int i = 0; i < IMAGES_SPARE_LAYERS_MAX + 2; i++) {
		const struct timespec used = { .tv_sec = 1000 + i };
		AUTO_FREE char *dir = NULL;

		strv_push(&setup.run, "more");
		dir = layout_path(DATA, build("HEAD", "HEAD"));
		assert_ok(utimensat(AT_FDCWD, dir, (struct timespec[]){ used, used }, 0));
	}
	task.vm.image = xstrdup(ids.items[0]);
	project_at(places.state, "p", &task.project);
	lock = task_create(places.state, &task, &test_err);
	assert_ok(lock);

	assert_ok(images_bound_project(&places, "state/projects/other", &test_err));
	assert_true(is_stored(ids.items[1]));
	assert_ok(images_bound_project(&places, "state/projects/p", &test_err));
	for (size_t i = 0; i < ids.len; i++)
		assert_int_equal(is_stored(ids.items[i]), i != 1);
}

#define choice_test(name) cmocka_unit_test_setup_teardown(name, enter, leave)

int main(void)
{
	const struct CMUnitTest tests[] = {
		choice_test(setup_runs_again_only_for_its_inputs_commands_or_image),
		choice_test(a_layer_never_serves_a_base_that_does_not_reach_it),
		choice_test(a_tasks_commit_counts_only_on_a_local_branch),
		choice_test(another_shape_or_a_smaller_disk_needs_another_layer),
		choice_test(a_submodule_must_be_there_and_no_older),
		choice_test(a_far_drift_updates_the_first_layer_without_setup),
		choice_test(only_a_large_project_gets_one_with_no_setup),
		choice_test(choosing_leaves_the_checkout_as_it_is),
		choice_test(spare_layers_are_bounded_and_a_tasks_layer_stays),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
