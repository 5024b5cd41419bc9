/* Cuts a draft into items. The sandbox compares its files, and hands over the lines that differ. */
#include "vmrun/review/pick/pick.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "vmrun/review/pick/lfs_clean.h"
#include "vmrun/review/reader/answer.h"

/* Once hunks take this much memory, further files are offered whole, and shown by their size. */
#define HUNK_BYTES_MAX ((size_t)512 << 20)

/* Calls visit once for each change, those with a finding first. */
static int each_change(struct pick *pick,
		       int (*visit)(void *context, struct item file, struct err *err),
		       void *context, struct err *err)
{
	const struct change_list *changes = &pick->changes;
	AUTO_FREE bool *done = xcalloc(changes->len + 1, sizeof(*done));

	for (size_t i = 0; i < pick->findings.len; i++) {
		const struct finding *finding = &pick->findings.items[i];
		struct item file = { .finding = finding };

		if (finding->change >= changes->len || done[finding->change])
			return err_set(err, "the flag of %s is of no file", finding->path);
		done[finding->change] = true;
		file.change = &changes->items[finding->change];
		if (visit(context, file, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < changes->len; i++)
		if (!done[i] &&
		    visit(context, (struct item){ .change = &changes->items[i] }, err) < 0)
			return -1;
	return 0;
}

struct comparer {
	struct reading *reading;
	size_t index_bytes; /* the memory that the items and lines will take, besides the answer */
};

/* An LFS pointer is text, but not the text that the guest changed. */
static bool is_picked_by_hunk(const struct change *change, const struct comparison *comparison)
{
	if (!S_ISREG(change->new.mode) || comparison->new.kind != CONTENT_TEXT)
		return false;
	return !change->old.path ||
	       (S_ISREG(change->old.mode) && comparison->old.kind == CONTENT_TEXT &&
		!lfs_clean_is_pointer(comparison->old.bytes));
}

static int put_file(void *context, struct item file, struct err *err)
{
	struct comparer *comparer = context;
	struct reading *reading = comparer->reading;
	AUTO(comparison_free) struct comparison comparison = { 0 };
	bool has_room = reading->answer.len + comparer->index_bytes < HUNK_BYTES_MAX;

	if ((has_room ? comparison_make : comparison_measure)(reading->draft.clone, file.change,
							      &comparison, err) < 0) {
		AUTO_FREE char *path = escape_dup(change_path(file.change), ESCAPE_LINE);

		return err_wrap(err, "cannot compare %s", path);
	}
	answer_put_number(&reading->answer, is_picked_by_hunk(file.change, &comparison));
	answer_put_comparison(&reading->answer, &comparison);
	for (size_t i = 0; i < comparison.hunks.len; i++)
		comparer->index_bytes +=
			sizeof(struct item) + comparison.hunks.items[i].len * sizeof(struct line);
	return 0;
}

int pick_compare(struct reading *reading, void *context, struct err *err)
{
	const struct draft *draft = &reading->draft;
	struct pick *pick = context;

	if (changes_between(draft->clone, &draft->base_tree, &draft->tip_tree, &pick->changes,
			    err) < 0 ||
	    reading_find_flags(reading, draft, &pick->changes, &pick->findings, err) < 0)
		return -1;
	answer_put_changes(&reading->answer, &pick->changes);
	answer_put_findings(&reading->answer, &pick->findings);
	return each_change(pick, put_file, &(struct comparer){ reading, 0 }, err);
}

struct cutter {
	struct pick *pick;
	struct answer answer;
};

struct item *pick_insert(struct pick *pick, size_t index, size_t count)
{
	if (pick->len + count > pick->cap) {
		pick->cap = 2 * (pick->len + count);
		pick->items = xreallocarray(pick->items, pick->cap, sizeof(*pick->items));
	}
	memmove(pick->items + index + count, pick->items + index,
		(pick->len - index) * sizeof(*pick->items));
	pick->len += count;
	return pick->items + index;
}

static void add_item(struct pick *pick, struct item item, enum item_kind kind)
{
	item.kind = kind;
	*pick_insert(pick, pick->len, 1) = item;
}

static int take_file(void *context, struct item item, struct err *err)
{
	struct cutter *cutter = context;
	struct pick *pick = cutter->pick;
	const struct change *change = item.change;
	struct comparison *comparison = &pick->comparisons[change - pick->changes.items];
	bool is_by_line = answer_take_number(&cutter->answer, true);
	bool stays = change->old.path && change->new.path;

	(void)err;
	answer_take_comparison(&cutter->answer, comparison);
	item.comparison = comparison;
	if (change_is_rename(change))
		add_item(pick, item, ITEM_RENAME);
	if (stays && !change_is_retyped(change) && change->old.mode != change->new.mode)
		add_item(pick, item, ITEM_MODE);
	if (change_keeps_content(change))
		return 0;
	if (!is_by_line || comparison->hunks.len == 0)
		add_item(pick, item, ITEM_FILE);
	for (size_t i = 0; is_by_line && i < comparison->hunks.len; i++) {
		item.hunk = comparison->hunks.items[i];
		add_item(pick, item, ITEM_HUNK);
	}
	return 0;
}

int pick_cut(struct pick *pick, struct buf *answer, struct err *err)
{
	struct cutter cutter = { pick, { .rest = cursor_over(answer->data, answer->len) } };

	answer_take_changes(&cutter.answer, &pick->changes);
	answer_take_findings(&cutter.answer, &pick->findings);
	pick->answer = buf_take(answer);
	pick->comparisons = xcalloc(pick->changes.len + 1, sizeof(struct comparison));
	if (each_change(pick, take_file, &cutter, err) < 0 || answer_end(&cutter.answer, err) < 0)
		return -1;
	item_ids_assign(pick->items, pick->len);
	return 0;
}

int pick_load(const struct places *places, const struct draft *draft,
	      const struct checkout *checkout, struct pick *out, struct err *err)
{
	AUTO(pick_free) struct pick pick = { .places = places, .draft = draft };
	const struct reader reader = { places, draft, checkout, .job = pick_compare,
				       .context = &pick };
	AUTO(buf_free) struct buf answer = { 0 };

	if (reader_run(&reader, &answer, err) < 0 || pick_cut(&pick, &answer, err) < 0)
		return -1;
	*out = pick;
	pick = (struct pick){ 0 };
	return 0;
}

size_t pick_count(const struct pick *pick, int choice)
{
	size_t count = 0;

	for (size_t i = 0; i < pick->len; i++)
		count += pick->items[i].choice == choice;
	return count;
}

bool pick_accepts(const struct pick *pick, const char *path)
{
	return pick->accepts_all || strv_contains(&pick->accepted, path);
}

void pick_free(struct pick *pick)
{
	for (size_t i = 0; pick->comparisons && i < pick->changes.len; i++)
		comparison_free(&pick->comparisons[i]);
	for (size_t i = 0; i < pick->len; i++)
		item_free_edit(&pick->items[i]);
	free(pick->answer);
	free(pick->comparisons);
	for (size_t i = 0; i < ARRAY_LEN(pick->messages); i++)
		free(pick->messages[i]);
	free(pick->items);
	strv_free(&pick->accepted);
	finding_list_free(&pick->findings);
	change_list_free(&pick->changes);
	*pick = (struct pick){ 0 };
}
