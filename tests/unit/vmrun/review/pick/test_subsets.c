/* Random drafts and random choices, against what `git apply` makes of the same patch. */
#include <sys/stat.h>

#include "common/os/file.h"
#include "tests/unit/vmrun/review/pick/rig.h"

#define FILES 70
#define ROUNDS 4
#define COMMITS 3
#define PATCH_BYTES_MAX (1 << 20)

enum fate {
	EDITED,
	EDITED_AT_THE_END,
	MOVED,
	MADE_EXECUTABLE,
	ADDED,
	DELETED,
	BINARY,
	RELINKED,
	RETYPED,
	FATES
};

/* Many lines repeat, so that a hunk would fit in more places than its own. */
static void put_line(struct buf *text, uint64_t *seed, const char *end)
{
	static const char *const common[] = { "", "}", "caf\xe9 \xff", "-- x", "\\ y", "# z" };
	uint64_t which = test_random(seed, 2 * ARRAY_LEN(common));

	if (which < ARRAY_LEN(common))
		buf_printf(text, "%s%s", common[which], end);
	else
		buf_printf(text, "line %d%s", (int)test_random(seed, 100000), end);
}

static void make_texts(uint64_t *seed, uint64_t lines, uint64_t rarity, struct buf *old,
		       struct buf *new)
{
	const char *end = test_random(seed, 3) ? "\n" : "\r\n";

	for (uint64_t i = 0; i < lines; i++) {
		size_t start = old->len;

		put_line(old, seed, end);
		if (test_random(seed, rarity) > 0)
			buf_append(new, old->data + start, old->len - start);
		if (test_random(seed, rarity) == 0)
			put_line(new, seed, end);
	}
	if (old->len > 0 && test_random(seed, 3) == 0)
		buf_truncate(old, old->len - strlen(end));
	if (new->len > 0 && test_random(seed, 3) == 0)
		buf_truncate(new, new->len - strlen(end));
}

static void write_version(const char *path, enum fate fate, bool is_new, const struct buf *text)
{
	if (fate == (is_new ? DELETED : ADDED))
		return;
	test_write(path, buf_str(text));
	if (fate == BINARY) {
		char bytes[64] = { (char)is_new };

		assert_ok(file_write(path, bytes, sizeof(bytes), 0644, &test_err));
	}
	if (fate == RELINKED || (fate == RETYPED && is_new)) {
		assert_int_equal(unlink(path), 0);
		assert_int_equal(symlink(is_new ? "there" : "here", path), 0);
	}
	if (is_new && (fate == MADE_EXECUTABLE || (fate == MOVED && text->len % 2)))
		assert_int_equal(chmod(path, 0755), 0);
}

static void write_files(const char *dir, bool is_new, uint64_t seed)
{
	for (int i = 0; i < FILES; i++) {
		enum fate fate = i % FATES;
		AUTO_FREE char *path = xasprintf("%s/%s%d/f%d", dir,
						 is_new && fate == MOVED ? "to/" : "d", i % 5, i);
		AUTO(buf_free) struct buf old = { 0 };
		AUTO(buf_free) struct buf new = { 0 };

		if (fate == EDITED_AT_THE_END)
			make_texts(&seed, test_random(&seed, 6), 3, &old, &new);
		else
			make_texts(&seed, fate == ADDED ? i % 4 : 60, 12, &old, &new);
		write_version(path, fate, is_new, is_new ? &new : &old);
	}
}

/* Git wants each hunk's place in the result, which depends on the hunks before it. */
static void put_hunk(const struct pick *pick, size_t index, long *shift, struct buf *patch)
{
	const struct hunk *hunk = &pick->items[index].hunk;
	long start = (long)hunk->old_start, old = 0, new = 0;

	for (size_t i = 0; i < hunk->len; i++) {
		old += hunk->lines[i].origin != '+';
		new += hunk->lines[i].origin != '-';
	}
	buf_printf(patch, "@@ -%ld,%ld +%ld,%ld @@\n", start + (old > 0), old,
		   start + *shift + (new > 0), new);
	pick_editable(pick, index, patch);
	*shift += new - old;
}

static void apply(const struct buf *patch)
{
	if (patch->len > 0)
		test_git_input("guest", patch->data, "apply", "--cached", "--allow-overlap",
			       "--whitespace=nowarn");
}

static const char *tree_by_git(const struct pick *pick, int commit)
{
	AUTO(buf_free) struct buf contents = { 0 };
	AUTO(buf_free) struct buf modes = { 0 };
	AUTO(buf_free) struct buf renames = { 0 };
	AUTO(strv_free) struct strv diff = { 0 };
	const struct change *current = NULL;
	long shift = 0;

	strv_extend(&diff, ARGV("diff", "--binary", "--no-renames", "--output=../whole.patch",
				"origin/base", "HEAD", "--", "nothing"));
	for (size_t i = 0; i < pick->len; i++) {
		const struct item *item = &pick->items[i];
		const char *old = item->change->old.path, *new = item->change->new.path;

		if (item->choice < 1 || item->choice > commit)
			continue;
		if (item->kind == ITEM_FILE || !old) {
			strv_push(&diff, change_path(item->change));
		} else if (item->kind == ITEM_RENAME) {
			buf_printf(&renames, "diff --git a/%s b/%s\nrename from %s\nrename to %s\n",
				   old, new, old, new);
		} else if (item->kind == ITEM_MODE) {
			buf_printf(&modes, "diff --git a/%s b/%s\nold mode %o\nnew mode %o\n", old,
				   old, item->change->old.mode, item->change->new.mode);
		} else {
			if (item->change != current) {
				buf_printf(&contents, "diff --git a/%s b/%s\n--- a/%s\n+++ b/%s\n",
					   old, old, old, old);
				current = item->change;
				shift = 0;
			}
			put_hunk(pick, i, &shift, &contents);
		}
	}
	test_git_run("guest", strv_array(&diff), NULL, __FILE__, __LINE__);
	assert_ok(file_read("whole.patch", PATCH_BYTES_MAX, &contents, &test_err));
	test_git("guest", "read-tree", "origin/base");
	apply(&contents);
	apply(&modes);
	apply(&renames);
	return test_git("guest", "write-tree");
}

static void split_some(struct pick *pick, uint64_t *seed)
{
	for (size_t i = 0; i < pick->len; i++)
		if (pick_can_split(pick, i) && test_random(seed, 3) > 0)
			assert_true(pick_split(pick, i) > 1);
}

static void check_round(struct rig *rig, uint64_t *seed)
{
	rig_reload(rig);
	split_some(&rig->pick, seed);
	for (size_t i = 0; i < rig->pick.len; i++)
		rig->pick.items[i].choice = (int)test_random(seed, COMMITS + 3) + CHOICE_DROP;
	assert_ok(rig_publish(rig));
	assert_int_equal(rig->made.len, COMMITS);
	for (int commit = 1; commit <= COMMITS; commit++) {
		AUTO_FREE char *tree = xasprintf("%s^{tree}", rig->made.items[commit - 1].oid);

		assert_string_equal(test_git("checkout", "rev-parse", tree),
				    tree_by_git(&rig->pick, commit));
	}
}

static void check_everything_taken(struct rig *rig, uint64_t *seed)
{
	rig_reload(rig);
	split_some(&rig->pick, seed);
	for (size_t i = 0; i < rig->pick.len; i++)
		rig->pick.items[i].choice = 1 + (int)test_random(seed, PICK_COMMITS_MAX);
	assert_ok(rig_publish(rig));
	assert_string_equal(test_git("checkout", "rev-parse", "picked^{tree}"),
			    test_git("guest", "rev-parse", "HEAD^{tree}"));
}

static size_t count_changed_lines(const struct pick *pick, bool only_left_out)
{
	size_t count = 0;

	for (const struct item *item = pick->items; item < pick->items + pick->len; item++)
		for (size_t i = 0; i < item->hunk.len && (item->choice < 1 || !only_left_out); i++)
			count += item->hunk.lines[i].origin != ' ';
	return count;
}

/* Publishes, and loads what is then missing. */
static void go_on(struct rig *rig, bool forgets)
{
	AUTO_FREE char *record = task_path(&rig->task.draft.task, "picked.json");

	assert_ok(rig_publish(rig));
	if (forgets)
		assert_int_equal(unlink(record), 0);
	rig_continue(rig);
	for (size_t i = 0; i < rig->pick.len; i++)
		assert_false(item_conflicts(&rig->pick.items[i]));
}

/* Each pick goes onto the last. With forgets, only the files tell what has been taken. */
static void check_instalments(struct rig *rig, uint64_t *seed, bool forgets)
{
	rig->target.onto = NULL;
	rig_reload(rig);
	for (int round = 0; round < 2; round++) {
		size_t left_out;

		split_some(&rig->pick, seed);
		for (size_t i = 0; i < rig->pick.len; i++)
			rig->pick.items[i].choice = test_random(seed, 2) ? 1 : CHOICE_SKIP;
		left_out = count_changed_lines(&rig->pick, true);
		go_on(rig, forgets);
		/* A new diff may be shorter, by matching a line that one hunk adds and one removes.
		 */
		assert_in_range(count_changed_lines(&rig->pick, false), left_out * 9 / 10,
				left_out);
	}
	rig_choose_all(rig, 1);
	go_on(rig, forgets);
	assert_int_equal(rig->pick.len, 0);
	assert_string_equal(test_git("checkout", "rev-parse", "earlier^{tree}"),
			    test_git("guest", "rev-parse", "HEAD^{tree}"));
}

static void check_seed(uint64_t seed)
{
	AUTO(rig_free) struct rig rig = { 0 };
	size_t kinds[ITEM_MODE + 1] = { 0 };

	test_git_init("checkout");
	write_files("checkout", false, seed);
	rig_commit("checkout");
	test_task_start(&rig.task, "checkout");
	test_git("guest", "rm", "-rq", ".");
	write_files("guest", true, seed);
	rig_load(&rig);
	for (size_t i = 0; i < rig.pick.len; i++)
		kinds[rig.pick.items[i].kind]++;
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		assert_true(kinds[i] > 0);

	for (int round = 0; round < ROUNDS; round++)
		check_round(&rig, &seed);
	check_everything_taken(&rig, &seed);
	check_instalments(&rig, &seed, false);
	check_instalments(&rig, &seed, true);
	test_git("checkout", "fsck", "--strict", "--no-dangling");
}

static void one_draft_matches_git(void **state)
{
	(void)state;
	check_seed(1);
}

static void another_draft_matches_git(void **state)
{
	(void)state;
	check_seed(20240229);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(one_draft_matches_git),
		scratch_test(another_draft_matches_git),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
