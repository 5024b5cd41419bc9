#include <sys/stat.h>

#include "common/base/str.h"
#include "common/os/file.h"
#include "tests/unit/vmrun/review/pick/rig.h"

/* The guest changes line 5 of "f" and adds "g". They are chosen for commits 1 and 2. */
static void load_draft(struct rig *rig)
{
	test_git_init("checkout");
	write_numbered("checkout/f", "line ", 0, NULL);
	rig_commit("checkout");
	test_task_start(&rig->task, "checkout");
	write_numbered("guest/f", "line ", 5, "guest");
	test_write("guest/g", "new\n");
	rig_load(rig);
	rig_choose(rig, "f", ITEM_HUNK, 1);
	rig_choose(rig, "g", ITEM_HUNK, 2);
}

static bool checkout_has(const char *guest_rev)
{
	return test_git_status("checkout", "cat-file", "-e",
			       test_git("guest", "rev-parse", guest_rev)) == 0;
}

/* The lines of a snapshot, less those that a new branch and its objects account for. */
static char *snapshot_of_the_rest(void)
{
	const char *snapshot = test_snapshot("checkout");
	AUTO(strv_free) struct strv lines = { 0 };
	struct buf rest = { 0 };

	strv_split(&lines, snapshot, strlen(snapshot), '\n');
	strv_sort(&lines);
	for (size_t i = 0; i < lines.len; i++)
		if (!str_after(lines.items[i], "./.git/objects") &&
		    !strstr(lines.items[i], "/refs/heads ") &&
		    !strstr(lines.items[i], "/refs/heads/picked "))
			buf_printf(&rest, "%s\n", lines.items[i]);
	return buf_take(&rest);
}

static void only_the_branch_and_its_objects_arrive(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	AUTO_FREE char *before = NULL;
	AUTO_FREE char *after = NULL;
	const char *ours;

	(void)state;
	load_draft(&rig);
	rig_choose(&rig, "f", ITEM_HUNK, 7);
	rig_choose(&rig, "g", ITEM_HUNK, CHOICE_SKIP);
	str_replace(&rig.pick.messages[7], "Subject\n\nBody\n");
	test_write("checkout/f", "unsaved\n");
	before = snapshot_of_the_rest();
	ours = test_snapshot(rig.task.record.project.bare_clone);
	assert_ok(rig_publish(&rig));
	after = snapshot_of_the_rest();
	assert_string_equal(after, before);
	assert_string_equal(test_snapshot(rig.task.record.project.bare_clone), ours);

	assert_int_equal(rig.made.len, 1);
	assert_string_equal(rig.made.items[0].name, "Subject");
	assert_string_equal(rig.made.items[0].oid, test_git("checkout", "rev-parse", "picked"));
	assert_string_equal(test_git("checkout", "log", "--format=%an %s %b", "main..picked"),
			    "Tester Subject Body");
	assert_contains(test_git("checkout", "reflog", "picked"), "vmrun pick: from t");
	assert_false(checkout_has("HEAD") || checkout_has("HEAD^{tree}") || checkout_has("HEAD:g"));
	test_git_fsck("checkout");
}

static void assert_refused(struct rig *rig, const char *branch, const char *reason)
{
	rig->target.branch = branch;
	assert_fails(publish_check_target(&rig->target, &test_err), reason);
	assert_fails(rig_publish(rig), reason);
}

static void a_bad_target_is_refused(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	load_draft(&rig);
	test_git("checkout", "branch", "a/b");
	test_git("checkout", "symbolic-ref", "refs/heads/alias", "refs/heads/gone");
	test_git("checkout", "symbolic-ref", "HEAD", "refs/heads/unborn");
	assert_refused(&rig, "main", "already exists");
	assert_refused(&rig, "alias", "already exists");
	assert_refused(&rig, "unborn", "checked out");
	assert_refused(&rig, "a", "'a/b' is in its way");
	assert_refused(&rig, "main/x", "'main' is in its way");
	for (const char *const *name = ARGV("", "HEAD", "-x", "a..b", "@{-1}"); *name; name++)
		assert_refused(&rig, *name, "does not allow");
	rig.target.onto = "nowhere";
	assert_refused(&rig, "picked", "names no commit");
	rig.target.onto = NULL;
	setenv("GIT_AUTHOR_NAME", "", 1);
	assert_refused(&rig, "picked", "who you are");
	setenv("GIT_AUTHOR_NAME", "Tester", 1);

	str_replace(&rig.pick.messages[2], " \n");
	assert_fails(rig_publish(&rig), "commit 2 has no message");
	rig_choose_all(&rig, CHOICE_DROP);
	assert_fails(rig_publish(&rig), "nothing was chosen");
}

static void onto_follows_a_rename(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	load_draft(&rig);
	test_git("checkout", "mv", "f", "moved");
	write_numbered("checkout/moved", "line ", 20, "user");
	rig_commit("checkout");
	rig.target.onto = "main";
	assert_ok(rig_publish(&rig));
	assert_string_equal(test_git("checkout", "rev-parse", "picked~2"),
			    test_git("checkout", "rev-parse", "main"));
	assert_string_equal(test_git("checkout", "diff", "--numstat", "main", "picked"),
			    "1\t0\tg\n1\t1\tmoved");
	assert_contains(test_git("checkout", "show", "picked~:moved"), "guest");
	/* The tree of what was taken, for the next pick, is on no branch. */
	test_git("checkout", "fsck", "--strict", "--no-dangling");
}

static void onto_keeps_what_each_side_did_to_a_moved_file(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	rig_start(&rig, ARGV("a", "one\n", "b", "two\n", "c", "three\n"));
	test_git("guest", "mv", "a", "a2");
	test_git("guest", "mv", "b", "b2");
	assert_int_equal(chmod("guest/b2", 0755), 0);
	assert_int_equal(chmod("guest/c", 0755), 0);
	rig_load(&rig);
	rig_choose_all(&rig, 1);
	assert_int_equal(chmod("checkout/a", 0755), 0);
	test_write("checkout/b", "changed\n");
	test_git("checkout", "mv", "c", "c2");
	rig_commit("checkout");
	rig.target.onto = "main";
	rig.pick.accepts_all = true; /* executables under new names */
	assert_ok(rig_publish(&rig));
	assert_string_equal(test_git("checkout", "ls-tree", "--name-only", "picked"), "a2\nb2\nc2");
	assert_null(strstr(test_git("checkout", "ls-tree", "picked"), "100644"));
	assert_blob(&rig, "picked:b2", "changed\n");
}

static void a_conflict_is_named_and_changes_nothing(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	const char *before;

	(void)state;
	load_draft(&rig);
	write_numbered("checkout/f", "line ", 5, "user");
	test_write("checkout/g/in", "a folder\n");
	test_write("checkout/g.c", "sorts between the two\n");
	test_write("checkout/.gitattributes", "* merge=union\n");
	rig_commit("checkout");
	rig.target.onto = "main";
	before = test_snapshot(".");
	assert_fails(rig_rehearse(&rig), "commit 1 on 'main': it conflicts in f\n");
	rig_choose_all(&rig, 1);
	assert_fails(rig_publish(&rig), "it conflicts in f, g");
	assert_string_equal(test_snapshot("."), before);
}

static void a_commit_that_became_empty_is_left_out(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	load_draft(&rig);
	write_numbered("checkout/f", "line ", 5, "guest");
	test_write("checkout/other", "other\n");
	rig_commit("checkout");
	rig.target.onto = "main";
	assert_ok(rig_publish(&rig));
	assert_int_equal(rig.made.len, 2);
	assert_string_equal(rig.made.items[0].oid, "");
	assert_string_equal(test_git("checkout", "log", "--format=%s", "main..picked"), "Commit 2");

	rig_choose(&rig, "g", ITEM_HUNK, CHOICE_DROP);
	assert_fails(rig_publish(&rig), "'main' already has all");
}

static void no_hook_filter_or_driver_runs(void **state)
{
	static const char attributes[] = "* filter=x\n* merge=x diff=x text eol=crlf ident\n";
	AUTO_FREE char *mark = xasprintf("%s/mark", (char *)*state);
	AUTO_FREE char *body = xasprintf("touch '%s.left'", mark);
	AUTO(rig_free) struct rig rig = { 0 };

	load_draft(&rig);
	test_write("guest/g", "$Id: kept $\r\n");
	rig_commit("guest");
	test_write("guest/.gitattributes", attributes);
	test_git("guest", "add", ".gitattributes");
	test_git("guest", "commit", "--quiet", "--message", "Attributes");
	pick_free(&rig.pick);
	test_task_push(&rig.task, "latest");
	write_numbered("checkout/f", "line ", 20, "user");
	rig_commit("checkout");

	write_script(mark, body);
	test_write("checkout/.git/info/attributes", attributes);
	for (const char *const *key = ARGV("filter.x.clean", "filter.x.smudge", "merge.x.driver",
					   "diff.x.textconv", "diff.external", "core.fsmonitor");
	     *key; key++)
		test_git("checkout", "config", *key, mark);
	for (const char *const *hook = ARGV("reference-transaction", "pre-commit", "commit-msg",
					    "post-commit", "post-index-change");
	     *hook; hook++) {
		AUTO_FREE char *path = xasprintf("checkout/.git/hooks/%s", *hook);

		write_script(path, body);
	}
	rig_reload(&rig);
	rig_choose_all(&rig, 2);
	rig_choose(&rig, ".gitattributes", ITEM_HUNK, 1);
	rig.target.onto = "main";
	assert_fails(rig_publish(&rig), "runs no filter");
	test_write("checkout/.git/info/attributes", strchr(attributes, '\n') + 1);
	assert_ok(rig_publish(&rig));
	assert_false(file_exists("mark.left"));
	assert_blob(&rig, "picked:g", "$Id: kept $\r\n");

	test_git("checkout", "branch", "proves-the-hook");
	assert_true(file_exists("mark.left"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(only_the_branch_and_its_objects_arrive),
		scratch_test(a_bad_target_is_refused),
		scratch_test(onto_follows_a_rename),
		scratch_test(onto_keeps_what_each_side_did_to_a_moved_file),
		scratch_test(a_conflict_is_named_and_changes_nothing),
		scratch_test(a_commit_that_became_empty_is_left_out),
		scratch_test(no_hook_filter_or_driver_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
