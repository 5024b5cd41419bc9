/*
 * Random drafts, reviews and picks. Every line that the new commits add or remove was shown by a
 * review, and every path that they touch was put to the user with the flag that it gets by itself.
 */
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "tests/unit/support/draft.h"
#include "vmrun/review/display/report.h"
#include "vmrun/review/draft/last_review.h"
#include "vmrun/review/pick/publish.h"
#include "vmrun/review/picker/choose_commit.h"

#define STORIES 8
#define STEPS 5
#define PICKS 3
#define COMMITS 3
#define TEXT_MAX (1 << 20)
#define HOOK ".husky/pre-commit"

/* The first few exist at the start. */
static const char *const paths[] = { "a.sh",       "b.sh",   "src/c",    "src/d",         "e",
				     "src/deep/f", ".envrc", "Makefile", "src/.mcp.json", "g.sh" };
#define FIRST_PATHS 5

struct story {
	uint64_t seed;
	int lines; /* each is numbered, so that no other can pass for it */
	struct test_task task;
	struct buf shown;
	char last_branch[2]; /* of the newest pick that made one */
};

/* How often the stories reached what is hard. */
static struct {
	size_t rewritten, lines, picks_onto, second_picks, flags, new_flags;
} seen;

static uint64_t roll(struct story *story, uint64_t bound)
{
	return test_random(&story->seed, bound);
}

static char *any_path(struct story *story, const char *dir)
{
	return xasprintf("%s/%s", dir, paths[roll(story, ARRAY_LEN(paths))]);
}

/* Reads a text file, and removes whatever is at path. */
static void take_text(const char *path, struct buf *text)
{
	struct stat st;

	if (lstat(path, &st) == 0 && S_ISREG(st.st_mode))
		assert_ok(file_read(path, TEXT_MAX, text, &test_err));
	unlink(path);
}

static void edit(struct story *story, const char *path)
{
	AUTO(buf_free) struct buf old = { 0 };
	AUTO(buf_free) struct buf new = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	take_text(path, &old);
	strv_split(&lines, buf_str(&old), strlen(buf_str(&old)), '\n');
	for (size_t i = 0; i < MAX(lines.len, 24); i++) {
		if (i >= lines.len || roll(story, 16) == 0)
			buf_printf(&new, "line %d\n", story->lines++);
		if (i < lines.len && roll(story, 24) > 0)
			buf_printf(&new, "%s\n", lines.items[i]);
	}
	test_write(path, buf_str(&new));
}

static void write_hook(struct story *story, const char *dir)
{
	AUTO_FREE char *path = xasprintf("%s/" HOOK, dir);
	AUTO_FREE char *text = xasprintf("sh %s\n", paths[roll(story, FIRST_PATHS)]);

	test_write(path, text);
}

static void change_a_file(struct story *story, const char *dir)
{
	AUTO_FREE char *path = any_path(story, dir);
	AUTO_FREE char *other = any_path(story, dir);
	AUTO(buf_free) struct buf text = { 0 };

	switch (roll(story, 12)) {
	case 0:
		unlink(path);
		break;
	case 1 ... 3:
		rename(path, other);
		break;
	case 4:
		chmod(path, 0755);
		break;
	case 5: /* a symlink with the same blob */
		take_text(path, &text);
		if (symlink(buf_str(&text), path) < 0)
			edit(story, path);
		break;
	case 6:
		take_text(path, &text);
		file_write(path, "\0\0\0\0", 4, 0644, &test_err);
		break;
	case 7:
		write_hook(story, dir);
		break;
	default:
		edit(story, path);
	}
}

static void commit_changes(struct story *story, const char *dir, const char *option)
{
	AUTO_FREE char *message = xasprintf("--message=Commit %d", story->lines++);

	for (uint64_t left = 1 + roll(story, 4); left > 0; left--)
		change_a_file(story, dir);
	test_git(dir, "add", "--all");
	test_git(dir, "commit", "--quiet", "--allow-empty", option, message);
}

static void agent_works(struct story *story)
{
	uint64_t way = roll(story, 6);

	if (way == 0)
		test_git_status("guest", "reset", "--quiet", "--hard", "HEAD~");
	if (way == 1) {
		commit_changes(story, "checkout", "--no-edit");
		test_task_send(&story->task);
		if (roll(story, 4) > 0 &&
		    test_git_status("guest", "merge", "-Xours", "origin/base") != 0)
			test_git("guest", "reset", "--quiet", "--hard");
	}
	commit_changes(story, "guest", roll(story, 4) == 0 ? "--amend" : "--no-edit");
	test_task_push(&story->task, "latest");
}

static void user_reviews(struct story *story)
{
	struct test_task *task = &story->task;
	AUTO(review_free)
	struct review review = { &task->draft, &task->checkout, .since_last = true };
	AUTO(report_free) struct report report = { 0 };

	assert_ok(report_make(&task->places, &review, REPORT_DIFF, &report, &test_err));
	assert_ok(last_review_write(&task->draft, REVIEWED_WHOLE, &test_err));
	buf_append(&story->shown, report.text.at, report.text.left);
	seen.rewritten += task->draft.ancestry == ANCESTRY_REWRITTEN;
}

static size_t count(const struct strv *lines, char sign, const char *text)
{
	size_t found = 0;

	for (size_t i = 0; i < lines->len; i++)
		found += lines->items[i][0] == sign && str_eq(lines->items[i] + 1, text);
	return found;
}

/* A line that a commit both removes and adds has only moved, with its file. */
static void check_lines(const struct story *story, const char *commit)
{
	AUTO(buf_free) struct buf diff = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	test_git("checkout", "show", "--format=", "--text", "--no-renames", "--unified=0",
		 "--output=../diff", commit);
	assert_ok(file_read("diff", TEXT_MAX, &diff, &test_err));
	strv_split(&lines, buf_str(&diff), diff.len, '\n');
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];
		AUTO_FREE char *whole = xasprintf("\n%s\n", line);

		if (!strchr("+-", line[0]) || line[1] == line[0] || !line[1] ||
		    count(&lines, '+', line + 1) == count(&lines, '-', line + 1))
			continue;
		if (!strstr(buf_str(&story->shown), whole))
			fail_msg("no review showed '%s', which %s has", line, commit);
		seen.lines++;
	}
}

static void note_flag(struct strv *told, const char *path, const struct finding *flag)
{
	if (path)
		strv_push_owned(told, xasprintf("%s: %s", path, flag->trigger));
}

static void find_tree(const char *commit, const char *suffix, git_oid *out)
{
	AUTO_FREE char *name = xasprintf("%s%s^{tree}", commit, suffix);

	assert_ok(git_oid_fromstr(out, test_git("checkout", "rev-parse", name)));
}

/* Scans the commit as it is in the checkout, with no sandbox and no pick. */
static void check_flags(const struct story *story, const char *commit, const struct strv *told)
{
	AUTO(draft_free) struct draft made = { 0 };
	AUTO(change_list_free) struct change_list changes = { 0 };
	AUTO(finding_list_free) struct finding_list flags = { 0 };
	AUTO(triggers_free_ptr)
	struct triggers *triggers =
		triggers_open(&story->task.places, &story->task.checkout, &test_err);

	assert_non_null(triggers);
	assert_ok(libgit_open("checkout/.git", &made.clone, &test_err));
	find_tree(commit, "~", &made.base_tree);
	find_tree(commit, "", &made.tip_tree);
	assert_ok(
		changes_between(made.clone, &made.base_tree, &made.tip_tree, &changes, &test_err));
	assert_ok(triggers_find(triggers, triggers_find_overwritten, &made, &changes, &flags,
				&test_err));
	for (size_t i = 0; i < flags.len; i++) {
		AUTO_FREE char *flag =
			xasprintf("%s: %s", flags.items[i].path, flags.items[i].trigger);

		if (!strv_contains(told, flag))
			fail_msg("the user was not asked about '%s', which %s has", flag, commit);
		seen.flags++;
	}
}

static void choose(struct story *story, struct pick *pick, struct strv *told)
{
	for (size_t i = 0; i < pick->len; i++) {
		struct item *item;

		if (roll(story, 2))
			pick_split(pick, i);
		item = &pick->items[i];
		item->choice = roll(story, 4) ? 1 + (int)roll(story, COMMITS) : CHOICE_SKIP;
		if (item->finding && item->choice > 0) {
			note_flag(told, item->change->old.path, item->finding);
			note_flag(told, item->change->new.path, item->finding);
		}
	}
	for (int commit = 1; commit <= COMMITS; commit++)
		pick->messages[commit] = xstrdup("Picked");
}

static void user_picks(struct story *story, const char *onto)
{
	struct test_task *task = &story->task;
	const char branch[] = { (char)(story->last_branch[0] ? story->last_branch[0] + 1 : 'a'),
				'\0' };
	const struct target target = { &task->checkout, branch, .onto = onto };
	AUTO(series_free) struct series series = SERIES_INIT;
	AUTO(ref_list_free) struct ref_list made = { 0 };
	AUTO(pick_free) struct pick pick = { 0 };
	AUTO(strv_free) struct strv told = { 0 };

	assert_ok(pick_load_onto(&task->places, &task->draft, &task->checkout, target.onto, &pick,
				 &test_err));
	choose(story, &pick, &told);
	if (series_plan(&pick, &target, &series, &test_err) < 0) {
		assert_true(strstr(test_err.text, "it conflicts in") ||
			    strstr(test_err.text, "nothing to commit") ||
			    strstr(test_err.text, "is in its way"));
		return;
	}
	if (series.new_flags.len > 0)
		assert_fails(publish_commits(&pick, &target, &made, &made, &test_err),
			     "flagged file");
	for (size_t i = 0; i < series.new_flags.len; i++) {
		note_flag(&told, series.new_flags.items[i].path, &series.new_flags.items[i]);
		strv_push(&pick.accepted, series.new_flags.items[i].path);
	}
	assert_ok(publish_commits(&pick, &target, &made, &made, &test_err));
	for (size_t i = 0; i < made.len; i++) {
		if (!made.items[i].oid[0])
			continue;
		check_lines(story, made.items[i].oid);
		check_flags(story, made.items[i].oid, &told);
	}
	seen.new_flags += series.new_flags.len;
	seen.picks_onto += target.onto != NULL;
	seen.second_picks += target.onto == story->last_branch;
	story->last_branch[0] = branch[0];
}

/* Goes onto the last pick. It has dice of its own, and so leaves the rest of a story as it is. */
static void user_picks_more(struct story *story)
{
	uint64_t seed = story->seed;

	user_picks(story, story->last_branch[0] ? story->last_branch : NULL);
	story->seed = seed;
}

/* A branch that is on an older commit than the launch undoes the rest, and no review shows that. */
static void check_base(const struct story *story, const char *launch)
{
	assert_int_equal(test_git_status("checkout", "merge-base", "--is-ancestor", launch,
					 story->task.draft.base),
			 0);
}

static void play(uint64_t seed)
{
	struct story story = { .seed = seed };
	const char *launch;

	test_git_init("checkout");
	for (size_t i = 0; i < FIRST_PATHS; i++) {
		AUTO_FREE char *path = xasprintf("checkout/%s", paths[i]);

		edit(&story, path);
	}
	write_hook(&story, "checkout");
	commit_changes(&story, "checkout", "--no-edit");
	commit_changes(&story, "checkout", "--no-edit");
	launch = test_git("checkout", "rev-parse", "HEAD");
	test_task_start(&story.task, "checkout");

	for (int step = 1; step <= STEPS; step++) {
		agent_works(&story);
		/* The last work is never reviewed. */
		if (step == STEPS - 1 || (step < STEPS && roll(&story, 2))) {
			user_reviews(&story);
			user_picks_more(&story);
		}
	}
	commit_changes(&story, "checkout", "--no-edit");
	assert_ok(choose_commit(&story.task.draft, TEST_TASK, NULL, &test_err));
	check_base(&story, launch);
	for (int i = 0; i < PICKS; i++)
		user_picks(&story, roll(&story, 2) ? "HEAD" : NULL);
	user_picks_more(&story);
	test_task_free(&story.task);
	buf_free(&story.shown);
}

static uint64_t number_from(const char *variable, uint64_t fallback)
{
	return getenv(variable) ? strtoull(getenv(variable), NULL, 10) : fallback;
}

static void what_is_picked_was_reviewed(void **state)
{
	uint64_t first = number_from("VMRUN_TEST_SEED", 1);
	uint64_t stories = number_from("VMRUN_TEST_SEQUENCES", STORIES);

	for (uint64_t seed = first; seed < first + stories; seed++) {
		AUTO_FREE char *dir =
			xasprintf("%s/%llu", (char *)*state, (unsigned long long)seed);

		print_message("seed %llu\n", (unsigned long long)seed);
		assert_ok(dir_make(dir, 0700, &test_err));
		assert_ok(chdir(dir));
		play(seed);
	}
	print_message(
		"%zu lines, %zu flags, %zu of them new, %zu picks onto, %zu rewritten bases\n",
		seen.lines, seen.flags, seen.new_flags, seen.picks_onto, seen.rewritten);
	if (first == 1 && stories >= STORIES)
		assert_true(seen.lines && seen.new_flags && seen.picks_onto && seen.second_picks &&
			    seen.rewritten);
}

int main(void)
{
	const struct CMUnitTest tests[] = { scratch_test(what_is_picked_was_reviewed) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
