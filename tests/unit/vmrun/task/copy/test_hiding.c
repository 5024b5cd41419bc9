/* No byte on the other machine holds what a guest could not have read here. */
#include "common/os/file.h"
#include "tests/unit/support/canary.h"
#include "tests/unit/vmrun/task/copy/rig.h"

#define KEY                                                                                        \
	"printf '%s\\n' '-----BEGIN RSA PRIVATE KEY-----' "                                        \
	"QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVphYmNkZWZnaGlqa2xtbm9w " CANARY

#define REPOSITORY(dir)                                                                            \
	"git init -qb main " dir "; (cd " dir "; echo " CANARY_CONTROL " >control\n"               \
	"echo build/ >.gitignore; echo 1 | tee assumed skipped >vault; git add .\n"                \
	"git commit -qm First)\n"

/* Each hides the canary in the repository that it runs in. */
#define SECRETS                                                                                    \
	"secrets() { mkdir -p build .ssh; for file in .env .ssh/config build/out data.sqlite\n"    \
	"do echo " CANARY " >$file; done; " KEY " >notes.txt\n"                                    \
	"git remote add origin https://user:" CANARY "@example.invalid/repo\n"                     \
	"git config alias.x " CANARY "; echo " CANARY " >$(git rev-parse --git-path FETCH_HEAD)\n" \
	"git notes add -m " CANARY "; echo " CANARY " >>control; git stash -q\n"                   \
	"git update-ref refs/remotes/vmrun/t/latest $(git commit-tree -m " CANARY                  \
	" HEAD^{tree})\n"                                                                          \
	"git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped\n"  \
	"git config filter.crypt.clean 'tr a-z n-za-m'; echo 'vault filter=crypt' "                \
	">.gitattributes\n"                                                                        \
	"echo " CANARY " | tee assumed skipped >vault; mkfifo pipe; }\n"

static void every_repository_of_every_share_is_cleaned(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(SECRETS REPOSITORY("app") REPOSITORY("src/a") REPOSITORY("src/deep/b") REPOSITORY(
		"main") "git -C main worktree add -q ../src/tree; git clone -q --bare main "
			"src/bare.git\n"
			"git -C src/bare.git commit-tree -m " CANARY " HEAD^{tree}\n"
			"git init -q --object-format=sha256 src/long; git -C src/long commit -q "
			"--allow-empty -m Long\n"
			"for dir in app src/a src/deep/b src/tree; do (cd $dir; secrets); done\n"
			"ln -s ../app/.env src/link; mkdir -p here/config; echo " CANARY
			" >here/config/keys");
	rig.shares = ARGV("src", "here");
	rig.hide = ARGV("*.sqlite");
	rig.dirty = true;
	rig_launch(&rig, "app");
	assert_string_equal(test_git("shares/src/long", "log", "--format=%s"), "Long");
	/* The search for the canary knows only the usual hash. */
	sh("rm -r src/long " THERE);
	rig_launch(&rig, "app");
	assert_false(canary_is_under(THERE, CANARY));
	for (const char *const *dir =
		     ARGV("app", "src/a", "src/deep/b", "src/tree", "src/bare.git");
	     *dir; dir++) {
		AUTO_FREE char *copy = xasprintf("shares/%s", *dir);

		assert_true(canary_is_under(*dir, CANARY));
		assert_string_equal(test_git(copy, "show", "HEAD:control"), CANARY_CONTROL);
	}
	assert_true(canary_is_under(THERE, CANARY_CONTROL));
}

static void what_was_unhidden_shows_in_that_task_alone(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(SECRETS REPOSITORY("app") "cd app; secrets; rm data.sqlite; touch build/other");
	rig.unhide = ARGV(".env", "notes.txt", "build/out");
	rig_launch(&rig, "app");
	sh("cd shares/app; grep -q canary .env; grep -q canary notes.txt; test $(ls build) = out");
	rig.unhide = NULL;
	rig_launch(&rig, "app");
	assert_false(canary_is_under(rig.copy.dir, CANARY));
}

static void a_hidden_git_folder_keeps_other_branches_here(void **state)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(REPOSITORY("app") "cd app; git branch " CANARY " $(git commit-tree -m " CANARY
			     " HEAD^{tree})");
	rig.hide = ARGV(".git");
	rig_launch(&rig, "app");
	assert_false(file_exists("shares/app/.git"));
	assert_false(canary_is_under(THERE, CANARY));
	/* The project's layer needs a base that a branch reaches. */
	assert_string_equal(test_git(rig.copy.checkout.top, "rev-list", "--branches"),
			    rig.copy.base);
	rig.hide = NULL;
	rig_launch(&rig, "app");
	assert_true(canary_is_under(THERE, CANARY));
}

static void a_file_that_changes_before_it_is_sent_is_judged_again(void **state)
{
	AUTO(copy_plan_free_ptr) struct copy_plan *plan = NULL;
	AUTO(rig_free) struct rig rig = RIG_INIT;

	(void)state;
	sh(REPOSITORY("app") "mkdir app/dir secret; echo " CANARY " >secret/file; cd app\n"
			     "echo old | tee key link gone log >dir/file");
	rig_prepare(&rig, "app");
	plan = rig_plan(&rig);
	sh("cd app; " KEY " >key; ln -sf ../secret/file link; rm -r gone dir; ln -s ../secret dir\n"
	   "echo new >>log");
	assert_ok(rig_carry(&rig, plan));
	rig_settle(&rig);
	assert_false(canary_is_under(THERE, CANARY));
	sh("cd shares/app; grep -q new log; test ! -e gone");
}

static unsigned times_here;

/* While a ref reaches the canary, a local task puts it in the base store here. */
static void look(const char *checkout, bool is_clean)
{
	AUTO(rig_free) struct rig rig = RIG_INIT;

	if (is_clean) {
		rig_launch(&rig, checkout);
		assert_false(canary_is_under(THERE, CANARY));
		assert_true(canary_is_under(rig.copy.checkout.git_dir, CANARY_CONTROL));
		times_here += canary_is_under(checkout, CANARY);
	} else {
		rig_prepare(&rig, checkout);
	}
}

static void random_use_of_git_leaks_nothing(void **state)
{
	(void)state;
	canary_play("checkouts", look);
	assert_int_not_equal(times_here, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_repository_of_every_share_is_cleaned),
		scratch_test(what_was_unhidden_shows_in_that_task_alone),
		scratch_test(a_hidden_git_folder_keeps_other_branches_here),
		scratch_test(a_file_that_changes_before_it_is_sent_is_judged_again),
		scratch_test(random_use_of_git_leaks_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
