/* A pick onto an earlier one offers only what is still missing. */
#include <time.h>

#include "common/os/dir.h"
#include "common/os/file.h"
#include "tests/unit/vmrun/review/pick/rig.h"

#define TASKS "state/vmrun/tasks"
#define PACKS TASKS "/t/picked/pack"
#define BASE "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

/* Asserts the changed lines of all the items, with '!' before each item that conflicts. */
static void assert_offers(const struct rig *rig, const char *expected)
{
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < rig->pick.len; i++) {
		const struct item *item = &rig->pick.items[i];

		buf_puts(&text, item_conflicts(item) ? "!" : "");
		buf_puts(&text, item->kind == ITEM_HUNK ? "" : "(file)");
		for (size_t j = 0; j < item->hunk.len; j++) {
			const struct line *line = &item->hunk.lines[j];

			if (line->origin != ' ')
				buf_printf(&text, "%c%.*s", line->origin, (int)line->text.left - 1,
					   line->text.at);
		}
	}
	assert_string_equal(buf_str(&text), expected);
}

static void start(struct rig *rig, const char *draft)
{
	rig_start(rig, ARGV("a", BASE));
	test_write("guest/a", draft);
	rig_load(rig);
}

static void take_all(struct rig *rig)
{
	rig_choose_all(rig, 1);
	assert_ok(rig_publish(rig));
	rig_continue(rig);
}

/* Adds a commit of the user's to the branch "earlier". */
static void user_writes(struct rig *rig, const char *path, const char *text)
{
	test_git("checkout", "checkout", "--quiet", "earlier");
	test_write(path, text);
	rig_commit("checkout");
	test_git("checkout", "checkout", "--quiet", "--detach");
	rig_reload(rig);
}

static void the_agent_changes_and_undoes_what_was_taken(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	start(&rig, "1\nb\n3\n4\n5\n6\n7\nh\n9\n");
	test_write("guest/new", "x\n");
	rig_load(&rig);
	take_all(&rig);
	assert_offers(&rig, "");

	test_write("guest/a", "1\nB\n3\n4\n5\n6\n7\n8\n9\n");
	test_write("guest/new", "x\ny\n");
	rig_load(&rig);
	assert_offers(&rig, "-b+B-h+8+y");
	take_all(&rig);
	assert_offers(&rig, "");
	assert_string_equal(test_git("checkout", "rev-parse", "earlier^{tree}"),
			    test_git("guest", "rev-parse", "HEAD^{tree}"));
}

static void an_edit_is_kept_and_a_line_left_out_is_offered(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	start(&rig, BASE "v\nw\nx\ny\nz\n");
	assert_ok(rig_edit(&rig, 0, " 7\n 8\n 9\n+v\n+mine\n+x\n+z\n"));
	take_all(&rig);
	assert_offers(&rig, "+y");
	take_all(&rig);
	assert_offers(&rig, "");
	assert_blob(&rig, "earlier:a", BASE "v\nmine\nx\ny\nz\n");

	test_write("guest/a", BASE "v\nW\nx\ny\nz\n");
	rig_load(&rig);
	assert_offers(&rig, "!-w+W");
	rig_choose_all(&rig, 1);
	assert_int_equal(rig_rehearse(&rig), -1);
	assert_non_null(strstr(test_err.text, rig.pick.items[0].id));
}

static void later_commits_are_kept_and_a_revert_is_offered_again(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	start(&rig, "1\nb\n3\n4\n5\n6\n7\nh\n9\n");
	take_all(&rig);
	user_writes(&rig, "checkout/a", "1\nmine\n3\n4\n5\n6\n7\n8\n9\n");
	assert_offers(&rig, "-8+h");
	take_all(&rig);
	assert_blob(&rig, "earlier:a", "1\nmine\n3\n4\n5\n6\n7\nh\n9\n");
}

static void a_pick_that_was_squashed_into_other_work_still_counts(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	start(&rig, "1\nb\n3\n4\n5\n6\n7\n8\n9\n");
	take_all(&rig);
	test_git("checkout", "branch", "--force", "earlier", "main");
	user_writes(&rig, "checkout/a", "1\nb\n3\n4\n5\n6\n7\nmine\n9\n");
	test_write("guest/a", "1\nB\n3\n4\n5\n6\n7\n8\n9\n");
	rig_load(&rig);
	assert_offers(&rig, "-b+B");
	take_all(&rig);
	assert_blob(&rig, "earlier:a", "1\nB\n3\n4\n5\n6\n7\nmine\n9\n");
}

/* Else a guest could undo any change of the user's that it can guess. */
static void a_change_that_was_not_taken_is_never_undone(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	start(&rig, "1\nb\n3\n4\n5\n6\n7\nfix\n9\n");
	assert_int_equal(pick_split(&rig.pick, 0), 2);
	rig.pick.items[0].choice = 1;
	assert_ok(rig_publish(&rig));
	rig_continue(&rig);
	user_writes(&rig, "checkout/a", "1\nb\n3\n4\n5\n6\n7\nfix\n9\n");
	test_write("guest/a", "1\nb\n3\n4\n5\n6\n7\n8\n9\n");
	rig_load(&rig);
	assert_offers(&rig, "");
}

static void another_attempt_shares_adds_and_conflicts(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	start(&rig, "same\n2\n3\ntwo\n5\n6\n7\n8\nlast\n");
	test_write("guest/new", "two\n");
	test_git("checkout", "branch", "earlier");
	rig.target.onto = "earlier";
	rig_load(&rig);
	user_writes(&rig, "checkout/new", "one\n");
	user_writes(&rig, "checkout/a", "same\n2\n3\none\n5\n6\nother\n8\n9\n");
	assert_int_equal(pick_split(&rig.pick, 0), 2);
	assert_offers(&rig, "!-4+two-9+last!+two");

	rig_choose_all(&rig, 1);
	assert_int_equal(rig_publish(&rig), -1);
	assert_non_null(strstr(test_err.text, "conflicts in a, new"));
	rig_choose_all(&rig, CHOICE_SKIP);
	rig.pick.items[1].choice = 1;
	assert_ok(rig_publish(&rig));
	assert_blob(&rig, "picked:a", "same\n2\n3\none\n5\n6\nother\n8\nlast\n");
}

static void a_dropped_part_stays_dropped(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	start(&rig, "1\nb\n3\nd\n5\n6\n7\n8\n9\n");
	test_write("guest/skipped", "x\n");
	rig_load(&rig);
	assert_int_equal(pick_split(&rig.pick, 0), 2);
	rig.pick.items[0].choice = 1;
	rig.pick.items[1].choice = CHOICE_DROP;
	assert_ok(rig_publish(&rig));
	rig_continue(&rig);
	assert_offers(&rig, "-4+d+x");

	/* Even across a plan that does not name it. */
	rig_choose(&rig, "skipped", ITEM_HUNK, 1);
	assert_ok(rig_publish(&rig));
	rig_continue(&rig);
	assert_int_equal(pick_drop_again(&rig.pick), 1);
	assert_int_equal(rig.pick.items[0].choice, CHOICE_DROP);
}

static void a_large_file_is_not_offered_twice(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	rig_start(&rig, ARGV(".gitattributes", "*.big filter=lfs\n"));
	test_write("guest/a.big", "content\n");
	rig_load(&rig);
	take_all(&rig);
	assert_non_null(strstr(test_git("checkout", "show", "earlier:a.big"), "oid sha256:"));
	assert_offers(&rig, "");
}

static void git_gc_forgets_nothing(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };

	(void)state;
	start(&rig, "1\nb\n3\n4\n5\n6\n7\nh\n9\n");
	assert_ok(rig_edit(&rig, 0, " 1\n-2\n+mine\n 3\n 4\n 5\n 6\n 7\n 8\n 9\n"));
	take_all(&rig);
	test_git("checkout", "gc", "--quiet", "--prune=now");
	rig_reload(&rig);
	assert_offers(&rig, "-8+h");

	/* Without its objects, a pick is passed over. The next one clears their folder. */
	assert_ok(dir_empty(PACKS, &test_err));
	test_write(PACKS "/tmp_pack_1", "");
	rig_reload(&rig);
	assert_offers(&rig, "!-2+b-8+h");
	assert_int_equal(pick_split(&rig.pick, 0), 2);
	rig.pick.items[1].choice = 1;
	assert_ok(rig_publish(&rig));
	assert_false(file_exists(PACKS "/tmp_pack_1"));
}

/* Hands the record of picks to a new task, and makes the draft's task its child. */
static void become_child(struct rig *rig, bool is_fork, uint64_t created_s)
{
	struct task parent = rig->task.record, *child = &rig->task.draft.task;
	AUTO_FD int lock = -1;

	if (!file_exists(TASKS "/parent")) {
		parent.name = (char[]){ "parent" };
		parent.dir = NULL;
		lock = task_create(rig->task.places.state, &parent, &test_err);
		assert_ok(lock);
		free(parent.dir);
		assert_int_equal(rename(TASKS "/t/picked.json", TASKS "/parent/picked.json"), 0);
		assert_int_equal(rename(TASKS "/t/picked", TASKS "/parent/picked"), 0);
	}
	str_replace(&child->from, is_fork ? NULL : "parent");
	str_replace(&child->forked_from, is_fork ? "parent" : NULL);
	child->created_s = created_s;
	rig_reload(rig);
}

static void a_child_inherits_the_picks_of_the_work_that_it_got(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	const char *picked;

	(void)state;
	start(&rig, "1\nb\n3\n4\n5\n6\n7\nh\n9\n");
	picked = test_git("guest", "rev-parse", "HEAD");
	assert_ok(rig_edit(&rig, 0, " 1\n-2\n+b\n 3\n 4\n 5\n 6\n 7\n 8\n 9\n"));
	take_all(&rig);
	test_write("guest/a", "1\nB\n3\n4\n5\n6\n7\n8\n9\n");
	rig_load(&rig);
	for (int is_fork = 0; is_fork < 2; is_fork++) {
		become_child(&rig, is_fork, time(NULL) + 1);
		assert_offers(&rig, "-b+B");
		/* The parent may have written that line after the child left. */
		become_child(&rig, is_fork, 1);
		assert_offers(&rig, "!-2+B");
	}
	test_git(".", "--git-dir", rig.task.record.project.bare_clone, "update-ref",
		 "refs/vmrun/t/inherited/latest", picked);
	rig_reload(&rig);
	assert_offers(&rig, "-b+B");
}

/* A file of places, each far enough from the next to be a hunk. A place holds one number. */
#define PLACES 40
#define ROUNDS 6

static const char *text_of(const int *places)
{
	static struct buf text;

	buf_truncate(&text, 0);
	for (int i = 0; i < PLACES; i++)
		buf_printf(&text, "}\n\nfn %d\n{\n%d\n}\n\nend %d\n{\n", i, places[i], i);
	return text.data;
}

struct model {
	uint64_t seed;
	int last_number;
	int agents[PLACES];
	int taken[PLACES]; /* the agent's number when the place was last picked */
	int branch[PLACES];
};

static void change_some(struct model *model, int *places, uint64_t rarity)
{
	for (int i = 0; i < PLACES; i++)
		if (test_random(&model->seed, rarity) == 0)
			places[i] = ++model->last_number;
}

static void rewrite(struct rig *rig, size_t index, int number)
{
	const struct hunk *hunk = &rig->pick.items[index].hunk;
	AUTO(buf_free) struct buf text = { 0 };

	for (const struct line *line = hunk->lines; line < hunk->lines + hunk->len; line++)
		if (line->origin == '+')
			buf_printf(&text, "+%d\n", number);
		else
			buf_printf(&text, "%c%.*s", line->origin, (int)line->text.left,
				   line->text.at);
	assert_ok(rig_edit(rig, index, text.data));
}

static void check_and_choose(struct rig *rig, struct model *model)
{
	size_t index = 0;

	for (int i = 0; i < PLACES; i++) {
		struct item *item = &rig->pick.items[index];

		if (model->agents[i] == model->taken[i])
			continue;
		assert_true(index++ < rig->pick.len);
		assert_int_equal(item_conflicts(item), model->branch[i] != model->taken[i]);
		if (item_conflicts(item) || test_random(&model->seed, 3) == 0)
			continue;
		item->choice = 1 + (int)test_random(&model->seed, 2);
		model->branch[i] = model->taken[i] = model->agents[i];
		if (test_random(&model->seed, 5) == 0)
			rewrite(rig, index - 1, model->branch[i] = ++model->last_number);
	}
	assert_int_equal(index, rig->pick.len);
}

static void random_rounds_of_agent_pick_and_user_match_a_model(void **state)
{
	AUTO(rig_free) struct rig rig = { 0 };
	struct model model = { .seed = 7 };

	(void)state;
	rig_start(&rig, ARGV("a", text_of(model.branch)));
	for (int round = 0; round < ROUNDS; round++) {
		change_some(&model, model.agents, 3);
		for (int i = round; i < PLACES; i += ROUNDS)
			model.agents[i] = 0;
		test_write("guest/a", text_of(model.agents));
		rig_load(&rig);
		check_and_choose(&rig, &model);
		assert_ok(rig_publish(&rig));
		assert_blob(&rig, "picked:a", text_of(model.branch));
		rig_continue(&rig);
		change_some(&model, model.branch, 20);
		user_writes(&rig, "checkout/a", text_of(model.branch));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(the_agent_changes_and_undoes_what_was_taken),
		scratch_test(an_edit_is_kept_and_a_line_left_out_is_offered),
		scratch_test(later_commits_are_kept_and_a_revert_is_offered_again),
		scratch_test(a_pick_that_was_squashed_into_other_work_still_counts),
		scratch_test(a_change_that_was_not_taken_is_never_undone),
		scratch_test(another_attempt_shares_adds_and_conflicts),
		scratch_test(a_dropped_part_stays_dropped),
		scratch_test(a_large_file_is_not_offered_twice),
		scratch_test(git_gc_forgets_nothing),
		scratch_test(a_child_inherits_the_picks_of_the_work_that_it_got),
		scratch_test(random_rounds_of_agent_pick_and_user_match_a_model),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
