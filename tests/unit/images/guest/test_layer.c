/* A clone that is made over a project's layer is held against one that is made from nothing. */
#include "common/os/spawn.h"
#include "images/guest/clone/clone.h"
#include "images/guest/clone/layer.h"
#include "tests/unit/images/guest/account.h"
#include "tests/unit/images/guest/stage.h"

static const char *home;

/* Returns what a script prints, valid until the next call. The script must succeed. */
static const char *sh(const char *script)
{
	static struct capture capture;
	const struct spawn spawn = { .argv = ARGV("sh", "-ec", script) };

	capture_free(&capture);
	assert_ok(spawn_check(&spawn, &capture, &test_err));
	buf_chomp(&capture.out);
	return buf_str(&capture.out);
}

/*
 * One store has every history, as the base store does. Between the tags one and two, a file
 * changes in each way that it can. lib1 and lib2 are commits of a submodule.
 */
static void make_store(void **state)
{
	home = *state;
	test_git_init("store");
	sh("cd store\n"
	   "tag() { git add -A .; for m in $2; do git update-index --add --cacheinfo "
	   "160000,$(git rev-parse ${m#*=}),${m%=*}; done; git commit -qm $1; git tag $1; }\n"
	   "start() { git checkout -q --orphan new-$1; git rm -qrf .; }\n"
	   "echo a >a; echo b >b; tag lib1; echo A >a; git rm -q b; tag lib2\n"
	   "start outer; echo o >o; tag outer inner=lib1\n"
	   "start other; mkdir same; echo x >same/x; echo y >in; tag unrelated\n"
	   "start main; mkdir in out gone to-file to-module\n"
	   "for f in same edit mode to-dir to-link in/a in/b out/a gone/a to-file/a to-module/a\n"
	   "do echo $f >$f; done; ln -s same link; echo /ignored >.gitignore\n"
	   "tag one 'lib=lib1 outer=outer from-module=lib1 dropped=lib1'\n"
	   "echo EDIT >edit; chmod +x mode; rm -r gone to-* link; mkdir to-dir; echo 1 >to-dir/a\n"
	   "echo 2 >to-file; ln -s same to-link; ln -s edit link; echo 3 >in/a; echo 4 >out/a\n"
	   "mkdir from-module; echo 5 >from-module/a; echo 6 >new\n"
	   "git rm -q --cached from-module; tag two 'lib=lib2 outer=outer to-module=lib1'\n"
	   "echo '* eol=crlf' >in/.gitattributes; tag crlf 'lib=lib2 outer=outer to-module=lib1'");
	test_write(".gitconfig", "[url \"../store\"]\n\tinsteadOf = vsock://host/repo\n"
				 "[protocol \"file\"]\n\tallow = always\n");
}

static const char *id_of(const char *tag)
{
	return test_git("store", "rev-parse", tag);
}

/* modules has a path and a tag for each. */
static struct msg request_for(const char *base, const char *const *modules)
{
	struct msg request = { 0 };

	msg_add(&request, "base", id_of(base));
	for (; *modules; modules += 2) {
		msg_add(&request, "module", modules[0]);
		msg_add(&request, "module_head", id_of(modules[1]));
		msg_add(&request, "module_base", id_of(modules[1]));
	}
	return request;
}

#define NO_MODULES ARGV(NULL)
#define OUTER "outer", "outer", "outer/inner", "lib1"
#define MODULES_OF_ONE ARGV("lib", "lib1", OUTER, "from-module", "lib1", "dropped", "lib1")
#define MODULES_OF_TWO ARGV("lib", "lib2", OUTER, "to-module", "lib1")

static void create(const struct msg *request, const char *repo)
{
	AUTO_FREE char *objects = xasprintf("%s/store/.git/objects", home);
	const struct user user = account_current(home);

	assert_ok(clone_create(request, &user, repo, objects, &test_err));
}

/* Leaves a layer in the folder repo, or brings the one there up to date. setup may be NULL. */
static void build_layer(struct msg request, const char *setup)
{
	const struct user user = account_current(home);

	create(&request, "repo");
	if (setup) {
		assert_ok(layer_before_setup(&request, &user, "repo", &test_err));
		sh(setup);
		msg_add_u64(&request, "after_setup", 1);
	}
	assert_ok(layer_keep(&request, &user, "repo", &test_err));
	msg_free(&request);
}

/* Every name, mode and byte, those in .git too, and all that git makes of each repository. */
static char *describe(const char *repo)
{
	AUTO_FREE char *script =
		xasprintf("cd %s; find . -printf '%%p %%y %%m %%l\\n' | sort\n"
			  "find . -type f ! -name index | sort | xargs sha1sum\n"
			  "for d in $(find . -name .git | sort); do (cd $d/..; git ls-files -st\n"
			  "git diff-files --name-only; git --no-optional-locks status -sb); done",
			  repo);

	return xstrdup(sh(script));
}

static void assert_same_as_fresh(struct msg request)
{
	AUTO_FREE char *fresh = NULL;
	AUTO_FREE char *layered = NULL;

	create(&request, "fresh");
	create(&request, "repo");
	fresh = describe("fresh");
	layered = describe("repo");
	assert_string_equal(layered, fresh);
	msg_free(&request);
}

static void a_newer_base_changes_only_what_differs(void **state)
{
	const char *stat = "stat -c '%i %z' repo/same repo/in/b repo/outer/inner/a";
	AUTO_FREE char *before = NULL;

	make_store(state);
	build_layer(request_for("one", MODULES_OF_ONE), NULL);
	assert_string_equal(sh("ls repo/.git"), "hooks\nindex\nvmrun-layer");
	/* Otherwise git would read each file again. */
	sh("test $(stat -c %Y repo/.git/index) -gt $(stat -c %Y repo/same)");
	before = xstrdup(sh(stat));
	assert_same_as_fresh(request_for("two", MODULES_OF_TWO));
	assert_string_equal(sh(stat), before);
	assert_string_equal(sh("cd repo; git status -s; cat edit lib/a"), "EDIT\nA");
}

static void the_same_base(void **state)
{
	make_store(state);
	build_layer(request_for("one", MODULES_OF_ONE), NULL);
	assert_same_as_fresh(request_for("one", ARGV("lib", "lib1")));
}

static void an_older_base(void **state)
{
	make_store(state);
	build_layer(request_for("crlf", MODULES_OF_TWO), NULL);
	assert_same_as_fresh(request_for("one", MODULES_OF_ONE));
}

static void an_unrelated_base_that_lacks_the_layers_commit(void **state)
{
	make_store(state);
	build_layer(request_for("one", MODULES_OF_ONE), NULL);
	sh("cd store; rm -f .git/objects/$(git rev-parse one | sed 's|..|&/|')");
	assert_same_as_fresh(request_for("unrelated", NO_MODULES));
}

static void new_attributes_reach_files_that_did_not_change(void **state)
{
	make_store(state);
	build_layer(request_for("two", NO_MODULES), NULL);
	assert_same_as_fresh(request_for("crlf", NO_MODULES));
	assert_string_equal(sh("tr '\\r' R <repo/in/b"), "in/bR");
}

static struct msg make_sparse(struct msg request)
{
	msg_add(&request, "sparse", "/*\n!/*/\n/in/\n");
	msg_add_u64(&request, "sparse_cone", 1);
	return request;
}

static void a_sparse_checkout_with_uncommitted_changes(void **state)
{
	struct msg request;

	make_store(state);
	build_layer(make_sparse(request_for("one", NO_MODULES)), NULL);
	request = make_sparse(request_for("one", NO_MODULES));
	msg_add(&request, "dirty", id_of("two"));
	assert_same_as_fresh(request);
	assert_contains(sh("git -C repo status -s"), " M edit");
}

static void a_sparse_checkout_of_a_newer_base(void **state)
{
	make_store(state);
	build_layer(make_sparse(request_for("one", NO_MODULES)), NULL);
	assert_same_as_fresh(make_sparse(request_for("crlf", NO_MODULES)));
	assert_string_equal(sh("cd repo; git ls-files -t in/a out/a"), "H in/a\nS out/a");
}

static void a_layer_can_be_brought_up_to_date(void **state)
{
	make_store(state);
	build_layer(request_for("one", MODULES_OF_ONE), NULL);
	build_layer(request_for("two", MODULES_OF_TWO), NULL);
	assert_same_as_fresh(request_for("crlf", MODULES_OF_TWO));
}

static void what_setup_made_outlasts_the_checkout(void **state)
{
	AUTO(msg_free) struct msg request = { 0 };

	make_store(state);
	build_layer(request_for("one", ARGV("lib", "lib1")),
		    "cd repo; for f in same edit in/b new made ignored lib/made hidden\n"
		    "do echo setup >$f; done; touch .gitignore; echo hidden >.git/info/exclude\n"
		    "git config core.hooksPath .husky; touch .git/hooks/pre-commit\n"
		    "git add made; git commit -qm setup; git tag from-setup");
	build_layer(request_for("two", ARGV("lib", "lib2")), NULL);
	request = request_for("crlf", ARGV("lib", "lib2"));
	create(&request, "repo");
	/* The user's own version of a file wins over setup's. */
	assert_string_equal(sh("cd repo; echo $(cat edit new same in/b made ignored lib/made)"),
			    "EDIT 6 setup setup setup setup setup");
	assert_string_equal(sh("cd repo; git diff-files --name-only; git status -s"),
			    "in/b\nsame\n M in/b\n ? lib\n M same\n?? made");
	assert_string_equal(sh("cd repo; git config --get-all core.hooksPath; ls .git/hooks\n"
			       "git tag; find .git/objects -type f"),
			    ".husky\npre-commit\n.git/objects/info/alternates");
}

static void a_symlink_that_setup_made_is_not_followed(void **state)
{
	AUTO(msg_free) struct msg request = { 0 };

	make_store(state);
	build_layer(request_for("one", NO_MODULES), "mv repo/gone moved; ln -s ../moved repo/gone");
	request = request_for("two", NO_MODULES);
	create(&request, "repo");
	assert_string_equal(sh("cat moved/a"), "gone/a");
}

static void a_file_that_cannot_be_written_fails_the_clone(void **state)
{
	AUTO(msg_free) struct msg request = { 0 };
	AUTO_FREE char *objects = xasprintf("%s/store/.git/objects", (char *)*state);
	const struct user user = account_current(*state);

	make_store(state);
	build_layer(request_for("one", NO_MODULES), NULL);
	request = request_for("two", NO_MODULES);
	sh("cd store; rm -f .git/objects/$(git rev-parse two:new | sed 's|..|&/|')");
	assert_fails(clone_create(&request, &user, "repo", objects, &test_err), "unable to read");
}

static void a_setup_that_removes_the_repository_fails(void **state)
{
	AUTO(msg_free) struct msg request = { 0 };
	const struct user user = account_current(*state);

	make_store(state);
	request = request_for("one", NO_MODULES);
	create(&request, "repo");
	assert_ok(layer_before_setup(&request, &user, "repo", &test_err));
	sh("rm -rf repo/.git");
	msg_add_u64(&request, "after_setup", 1);
	assert_fails(layer_keep(&request, &user, "repo", &test_err), "setup has removed repo/.git");
}

static void what_setup_made_is_work_only_once_the_task_touches_it(void **state)
{
	AUTO(msg_free) struct msg request = { 0 };
	const struct user *user;

	(void)state;
	stage_launch();
	user = stage.saver.user;
	msg_add(&request, "base", stage.base);
	assert_ok(layer_before_setup(&request, user, "guest", &test_err));
	stage_sh("echo setup >README; rm dir/file; mkdir made; echo 1 >made/a; echo 2 >made/b\n"
		 "git clone -q ../user vendored; echo x >$HOME/tool");
	msg_add_u64(&request, "after_setup", 1);
	assert_ok(layer_keep(&request, user, "guest", &test_err));
	assert_ok(clone_create(&request, user, "guest", sh("realpath " PROJECT "/base.git/objects"),
			       &test_err));
	stage_start();

	stage_sh("git status -s | grep -q README; git -C vendored status");
	assert_string_equal(stage_save(), stage.base);
	assert_string_equal(stage_saved(), "");
	stage_sh("echo 3 >made/b; touch made/c");
	assert_string_equal(stage_files(stage_save()), "README\ndir/file\nmade/b\nmade/c");
	assert_bare("hello", "show", "t/latest:README");
	stage_sh("echo task >>README; echo task >vendored/README");
	stage_save();
	assert_bare("setup\ntask\ntask", "show", "t/latest:README", "t/latest:vendored/README");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_newer_base_changes_only_what_differs),
		scratch_test(the_same_base),
		scratch_test(an_older_base),
		scratch_test(an_unrelated_base_that_lacks_the_layers_commit),
		scratch_test(new_attributes_reach_files_that_did_not_change),
		scratch_test(a_sparse_checkout_with_uncommitted_changes),
		scratch_test(a_sparse_checkout_of_a_newer_base),
		scratch_test(a_layer_can_be_brought_up_to_date),
		scratch_test(what_setup_made_outlasts_the_checkout),
		scratch_test(a_symlink_that_setup_made_is_not_followed),
		scratch_test(a_file_that_cannot_be_written_fails_the_clone),
		scratch_test(a_setup_that_removes_the_repository_fails),
		stage_test(what_setup_made_is_work_only_once_the_task_touches_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
