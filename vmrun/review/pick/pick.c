/* Cuts a draft into items. The sandbox compares its files, and hands over the lines that differ. */
#include "vmrun/review/pick/pick.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "vmrun/review/pick/lfs_clean.h"
#include "vmrun/review/pick/missing.h"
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
	git_repository *repo;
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

	if ((has_room ? comparison_make : comparison_measure)(comparer->repo, file.change,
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

/* Answers with the pick's changes, which are those of draft. */
static int put_changes(struct reading *reading, const struct draft *draft, struct pick *pick,
		       struct err *err)
{
	if (reading_find_flags(reading, draft, &pick->changes, &pick->findings, err) < 0)
		return -1;
	answer_put_changes(&reading->answer, &pick->changes);
	answer_put_findings(&reading->answer, &pick->findings);
	return each_change(pick, put_file, &(struct comparer){ reading, draft->clone, 0 }, err);
}

static void put_others(struct buf *answer, const struct block_list *others)
{
	answer_put_number(answer, others->len);
	for (size_t i = 0; i < others->len; i++) {
		answer_put_number(answer, others->items[i].old_start);
		answer_put_number(answer, others->items[i].old_end);
	}
}

static void take_others(struct answer *in, struct block_list *others)
{
	others->len = answer_take_number(in, in->rest.left / sizeof(uint64_t));
	others->items = xcalloc(others->len + 1, sizeof(*others->items));
	for (size_t i = 0; i < others->len; i++) {
		others->items[i].old_start = answer_take_number(in, CONTENT_BYTES_MAX);
		others->items[i].old_end = answer_take_number(in, CONTENT_BYTES_MAX);
	}
}

static int compare_missing(struct reading *reading, struct pick *pick, struct err *err)
{
	AUTO(scratch_repo_free) struct scratch_repo scratch = { 0 };
	AUTO(missing_free) struct missing missing = { 0 };
	struct draft rest = reading->draft;
	git_oid onto = pick->onto.tree;
	int result;

	if (scratch_repo_open(reading, &scratch, err) < 0 ||
	    inner_repos_find_start(pick, &scratch, &rest.base_tree, &onto, err) < 0)
		return -1;
	rest.clone = scratch.repo;
	if (missing_list(&scratch, &onto, &rest, &missing, err) < 0)
		return -1;
	pick->changes = missing.changes;
	result = put_changes(reading, &rest, pick, err);
	pick->changes = (struct change_list){ 0 };
	answer_put_id(&reading->answer, &rest.base_tree);
	for (size_t i = 0; i < missing.changes.len; i++)
		put_others(&reading->answer, &missing.others[i]);
	return result;
}

static bool has_onto(const struct pick *pick)
{
	return !git_oid_is_zero(&pick->onto.tree);
}

int pick_compare(struct reading *reading, void *context, struct err *err)
{
	const struct draft *draft = &reading->draft;
	struct pick *pick = context;

	if (has_onto(pick))
		return compare_missing(reading, pick, err);
	if (submodules_changes(draft, &pick->changes, err) < 0)
		return -1;
	return put_changes(reading, draft, pick, err);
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
	item.others = &pick->others[change - pick->changes.items];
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
	pick->others = xcalloc(pick->changes.len + 1, sizeof(struct block_list));
	if (each_change(pick, take_file, &cutter, err) < 0)
		return -1;
	if (has_onto(pick))
		pick->start = answer_take_id(&cutter.answer);
	for (size_t i = 0; has_onto(pick) && i < pick->changes.len; i++)
		take_others(&cutter.answer, &pick->others[i]);
	if (answer_end(&cutter.answer, err) < 0)
		return -1;
	item_ids_assign(pick->items, pick->len);
	return 0;
}

int pick_load(const struct places *places, const struct draft *draft,
	      const struct checkout *checkout, struct pick *out, struct err *err)
{
	return pick_load_onto(places, draft, checkout, NULL, out, err);
}

int pick_load_onto(const struct places *places, const struct draft *draft,
		   const struct checkout *checkout, const char *onto, struct pick *out,
		   struct err *err)
{
	AUTO(pick_free)
	struct pick pick = { .places = places, .draft = draft, .checkout = checkout };
	const struct reader reader = { places,
				       draft,
				       checkout,
				       .needs_checkout_objects = onto,
				       .inner_git_dirs = &pick.inner.git_dirs,
				       .taken_dirs = &pick.onto.earlier.object_dirs,
				       .job = pick_compare,
				       .context = &pick };
	AUTO(buf_free) struct buf answer = { 0 };

	if (draft->ancestry == ANCESTRY_INNER) {
		err_set(err, "that branch has the commits of another repository than the project");
		return err_hint(err, "Its files are in the task's draft: vmrun pick %s",
				draft->task.name);
	}
	if ((onto && onto_open(places, draft, checkout, onto, &pick.onto, err) < 0) ||
	    inner_repos_open(&pick, onto, err) < 0 || reader_run(&reader, &answer, err) < 0 ||
	    pick_cut(&pick, &answer, err) < 0)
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

/* As in git's merge, changes that touch are a conflict too. */
static bool touches(const struct block_list *others, size_t start, size_t end)
{
	size_t low = 0, high = others->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (others->items[middle].old_end < start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < others->len && others->items[low].old_start <= end;
}

bool item_conflicts(const struct item *item)
{
	size_t line = item->hunk.old_start;

	if (item->kind == ITEM_FILE)
		return item->others->len > 0;
	for (size_t i = 0; i < item->hunk.len; i++) {
		char origin = item->hunk.lines[i].origin;

		if (origin != ' ' && touches(item->others, line, line + (origin == '-')))
			return true;
		line += origin != '+';
	}
	return false;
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
	for (size_t i = 0; pick->others && i < pick->changes.len; i++)
		block_list_free(&pick->others[i]);
	free(pick->others);
	onto_free(&pick->onto);
	inner_repos_free(&pick->inner);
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
