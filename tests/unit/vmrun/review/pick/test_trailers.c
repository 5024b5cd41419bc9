/* Messages end as `git commit` would end them. */
#include "common/os/file.h"
#include "tests/unit/vmrun/review/pick/rig.h"

static void load_draft(struct rig *rig)
{
	rig_start(rig, ARGV("a", "1\n"));
	test_write("guest/a", "2\n");
	rig_load(rig);
	rig_choose_all(rig, 1);
}

static const char *message_of(const char *rev)
{
	return test_git("checkout", "log", "-1", "--format=%B", rev);
}

static void signoff_and_trailers_are_gits(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	const char *me;

	(void)state;
	load_draft(&rig);
	me = test_git("checkout", "log", "-1", "--format=Signed-off-by: %cn <%ce>");
	test_git("checkout", "config", "trailer.see.key", "See-also");
	test_git("checkout", "config", "trailer.see.where", "start");
	strv_extend(&lines, ARGV("see=the manual", "Acked-by: A"));
	rig.target.trailers.signoff = true;

	AUTO_FREE char *last = xasprintf("Fix\n\n%s\n", me);
	AUTO_FREE char *not_last = xasprintf("Fix\n\n%s\nTested-by: B\n", me);

	for (const char *const *message = ARGV("fix: it", "Fix\n\nWhy\n---\nmore\n",
					       "Fix\n\nFixes: 12\n", last, not_last);
	     *message; message++) {
		str_replace(&rig.pick.messages[1], *message);
		rig.target.trailers.lines = (struct strv){ 0 };
		assert_ok(rig_publish(&rig));
		test_git("checkout", "commit", "--allow-empty", "--signoff", "-m", *message);
		assert_string_equal(message_of("picked"), message_of("HEAD"));

		/* Older gits end the message at "---" when they add trailers. */
		if (strstr(*message, "---"))
			continue;
		rig.target.trailers.lines = lines;
		assert_ok(rig_publish(&rig));
		test_git("checkout", "commit", "--allow-empty", "--signoff", "-m", *message,
			 "--trailer", lines.items[0], "--trailer", lines.items[1]);
		assert_string_equal(message_of("picked"), message_of("HEAD"));
	}
}

static void nothing_in_the_working_tree_runs(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO_FREE char *touch = xasprintf("touch %s/ran", (char *)*state);

	load_draft(&rig);
	write_script("checkout/tool", touch);
	write_script("checkout/.git/hooks/commit-msg", "./tool");
	strv_push(&lines, "by:x");
	rig.target.trailers.lines = lines;
	for (const char *const *command =
		     ARGV("./tool", "\"$(git rev-parse --show-toplevel)/tool\"");
	     *command; command++) {
		test_git("checkout", "config", "trailer.by.cmd", *command);
		assert_fails(rig_publish(&rig), "outside your working tree");
	}
	test_git("checkout", "config", "trailer.by.cmd", "git config trailer.by.key || echo is");
	assert_ok(rig_publish(&rig));
	assert_string_equal(message_of("picked"), "Commit 1\n\nby: is x");
	assert_false(file_exists("ran"));
	test_git("checkout", "hook", "run", "commit-msg");
	assert_true(file_exists("ran"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(signoff_and_trailers_are_gits),
		scratch_test(nothing_in_the_working_tree_runs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
