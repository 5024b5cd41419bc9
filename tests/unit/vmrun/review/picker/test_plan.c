#include "vmrun/review/picker/plan.h"

#include "tests/unit/vmrun/review/picker/sample.h"

/* In text, '@' stands for the id of the hunk that can be split. */
static int read_plan(struct sample *sample, const char *text)
{
	AUTO(buf_free) struct buf plan = { 0 };

	sample_reload(sample);
	for (; *text; text++)
		if (*text == '@')
			buf_puts(&plan, sample->pick.items[SAMPLE_CODE].id);
		else
			buf_append(&plan, text, 1);
	test_write("plan.yaml", buf_str(&plan));
	return plan_read(&sample->pick, "plan.yaml", false, &test_err);
}

static void a_path_stands_for_what_ids_leave(void **state)
{
	AUTO(sample_free) struct sample sample = { 0 };

	(void)state;
	sample_start(&sample);
	assert_ok(read_plan(&sample, "commits:\n- {message: One, files: code}\n"
				     "- {message: Two, hunks: [@.2]}\ndrop: [notes]\n"));
	assert_choices(&sample, ".12d");
	assert_string_equal(sample.pick.messages[2], "Two\n");
	assert_ok(read_plan(&sample, "commits: [{message: One, files: [code]}]\ndrop: [@.1]\n"));
	assert_choices(&sample, ".d1.");
}

static void mistakes_are_named_with_their_line(void **state)
{
	static const char *const cases[][3] = {
		{ "commits:\n- message: m\n  hunks:\n  - nope\n", "plan.yaml:4", "no item 'nope'" },
		{ "commits:\n- {message: m, hunks: [@]}\ndrop: [@]\n", "plan.yaml:3", "twice" },
		{ "commits:\n- {message: m, hunks: [@.1, @]}\n", "plan.yaml:2", "overlaps" },
		{ "commits:\n- {message: m, hunks: [@, @.1]}\n", "plan.yaml:2", "overlaps" },
		{ "commits:\n- {message: m, files: [code, code]}\n", "plan.yaml:2", "twice" },
		{ "commits:\n- {message: m, files: [nots]}\n", "plan.yaml:2", "mean 'notes'" },
		{ "commits:\n- {files: [code]}\n", "plan.yaml:2", "needs a message" },
		{ "commits:\n- {message: m}\n", "plan.yaml:2", "would be empty" },
		{ "commit: 0000000\n", "plan.yaml:1", "pinned at" },
		{ "", "plan.yaml", "needs 'commits'" },
	};
	AUTO(sample_free) struct sample sample = { 0 };

	(void)state;
	sample_start(&sample);
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		assert_fails(read_plan(&sample, cases[i][0]), cases[i][1]);
		assert_contains(test_err.text, cases[i][2]);
	}
}

static void flagged_files_must_be_accepted(void **state)
{
	AUTO(sample_free) struct sample sample = { 0 };

	(void)state;
	sample_start(&sample);
	assert_fails(plan_take_all(&sample.pick, "m\n", &test_err), "1 flagged file: .envrc");
	assert_fails(
		read_plan(&sample, "commits: [{message: m, files: .envrc}]\naccept-flagged: code"),
		"1 flagged file: .envrc");
	assert_ok(read_plan(&sample,
			    "commits: [{message: m, files: .envrc}]\naccept-flagged: .envrc"));
	assert_choices(&sample, "1..");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_path_stands_for_what_ids_leave),
		scratch_test(mistakes_are_named_with_their_line),
		scratch_test(flagged_files_must_be_accepted),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
