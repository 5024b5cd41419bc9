/*
 * What `review` and `pick` do with a draft. A review must be safe to print, and to take all of a
 * pick's items must give the draft. The input is also tried as the answer of a reader that was
 * taken over.
 */
#include "tests/fuzz/trees.h"
#include "vmrun/review/display/describe.h"
#include "vmrun/review/pick/compose.h"
#include "vmrun/review/picker/items.h"
#include "vmrun/review/reader/answer.h"

static void require_safe(const struct buf *text)
{
	struct answer answer = { .rest = cursor_over(text->data, text->len) };

	answer_take_display(&answer);
	require(!answer.is_damaged);
}

static void try_review(const struct reading *reading, const git_oid *last_review, bool is_sound)
{
	AUTO(review_free) struct review review = { &reading->draft, .diff.colour = true };
	struct err err;

	if (last_review) {
		strcpy(review.since, "earlier");
		review.earlier = (struct draft){ .base_tree = *last_review,
						 .tip_tree = reading->draft.tip_tree };
	}
	if (review_select(reading, &review, &err) < 0 || review_compare(&review, &err) < 0) {
		require(!is_sound);
		return;
	}
	describe_summary(&review.diff, &review);
	describe_findings(&review.diff, &review);
	describe_files(&review.diff, &review);
	require_safe(&review.diff.text);
	json_decref(describe_json(&review));
}

static void split_and_show(struct pick *pick)
{
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < pick->len; i++) {
		pick_split(pick, i);
		item_render(&pick->items[i], true, &text);
		free(item_describe(&pick->items[i]));
		pick->items[i].choice = 1;
	}
	require_safe(&text);
}

static void require_whole_draft(struct reading *reading, const struct pick *pick)
{
	AUTO(scratch_repo_free) struct scratch_repo scratch = { 0 };
	AUTO(lfs_clean_free) struct lfs_clean lfs = { .scratch = &scratch };
	struct err err;
	git_oid tree;

	require(git_odb_new(&reading->checkout_objects) == 0 &&
		scratch_repo_open(reading, &scratch, &err) == 0);
	require(compose_tree(pick, 1, &scratch, &lfs, &tree, &err) == 0);
	require(lfs.len > 0 || git_oid_equal(&tree, &reading->draft.tip_tree));
}

static void try_pick(struct reading *reading, bool is_sound)
{
	AUTO(pick_free) struct pick inside = { 0 };
	AUTO(pick_free) struct pick outside = { 0 };
	struct err err;

	if (pick_compare(reading, &inside, &err) < 0) {
		require(!is_sound);
		buf_free(&reading->answer);
		return;
	}
	require(pick_cut(&outside, &reading->answer, &err) == 0);
	split_and_show(&outside);
	if (is_sound)
		require_whole_draft(reading, &outside);
}

static void try_as_answer(struct cursor input)
{
	AUTO(pick_free) struct pick pick = { 0 };
	struct buf answer = { 0 };
	struct err err;

	buf_append(&answer, input.at, input.left);
	if (pick_cut(&pick, &answer, &err) == 0)
		split_and_show(&pick);
}

/* Returns whether all trees are such as a push would pass. The caller frees the clone. */
static bool make_draft(struct cursor input, struct reading *reading, git_oid *last_review)
{
	struct draft *draft = &reading->draft;
	bool is_sound = true;

	*reading = (struct reading){ .finders.top = trees_triggers() };
	draft->task.name = draft->branch = (char *)"t";
	draft->clone = trees_open_repository();
	is_sound &= trees_write(draft->clone, input, BASE, &draft->base_tree);
	is_sound &= trees_write(draft->clone, input, TIP, &draft->tip_tree);
	is_sound &= trees_write(draft->clone, input, LAST_REVIEW, last_review);
	return is_sound;
}

void fuzz_one(struct cursor input)
{
	struct reading reading;
	git_oid last_review = { 0 };
	bool is_sound = make_draft(input, &reading, &last_review);

	try_pick(&reading, is_sound);
	try_review(&reading, NULL, is_sound);
	try_review(&reading, &last_review, is_sound);
	git_repository_free(reading.draft.clone);
	try_as_answer(input);
}

#define LINES "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

/* The answer to a draft is a seed too. */
static void seed_draft(struct cursor files)
{
	AUTO(pick_free) struct pick pick = { 0 };
	struct reading reading;
	git_oid last_review;
	struct err err;

	fuzz_seed(files.at, files.left);
	if (make_draft(files, &reading, &last_review) && pick_compare(&reading, &pick, &err) == 0)
		fuzz_seed(reading.answer.data, reading.answer.len);
	buf_free(&reading.answer);
	git_repository_free(reading.draft.clone);
}

#define SEED_DRAFT(literal) seed_draft(cursor_over(literal, sizeof(literal) - 1))

void fuzz_make_seeds(void)
{
	SEED_DRAFT("\001f\nf()\n" LINES "a\nb\nuser\n\377\002f\nf()\nx\n" LINES "a\nc\r\n\033\377"
		   "\004f\nf()\n" LINES "a\nb\n\377");
	SEED_DRAFT("\005src/a\n" LINES "\377\012lib/b\n" LINES
		   "more\377\001c\nsame\377\002d/c\nsame\377");
	SEED_DRAFT(
		"\001a\nb\377\022a\nb\377\031m\n1\377\032m\n2\377\001d\n\377\002d/e\n\0\0\0\377");
	SEED_DRAFT("\007.gitattributes\n*.bin filter=lfs\n\377\002a.bin\nlarge\377\002.envrc\nsh "
		   "a\377");
	SEED_DRAFT("\001a\nb\377\202\n100644 a\0"
		   "01234567890123456789"
		   "40000 d\0"
		   "01234567890123456789\377");
}
