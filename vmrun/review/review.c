#include "vmrun/review/review.h"

#include "common/base/alloc.h"
#include "common/text/units.h"
#include "vmrun/draft/reviewed.h"
#include "vmrun/review/since.h"

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_among(const struct strv *sorted, const char *path)
{
	return path && sorted->len > 0 &&
	       bsearch(&path, sorted->items, sorted->len, sizeof(*sorted->items), by_text);
}

static void list_paths(const struct change_list *changes, struct strv *sorted)
{
	for (size_t i = 0; i < changes->len; i++) {
		if (changes->items[i].old.path)
			strv_push(sorted, changes->items[i].old.path);
		if (changes->items[i].new.path)
			strv_push(sorted, changes->items[i].new.path);
	}
	strv_sort(sorted);
}

/* Keeps the findings in the files under review, and counts the others. */
static void sift_findings(struct review *review)
{
	struct finding_list *findings = &review->findings;
	AUTO(finding_list_free) struct finding_list dropped = { 0 };
	AUTO(strv_free) struct strv recent = { 0 };
	size_t kept = 0;

	list_paths(&review->recent, &recent);
	dropped.items = xcalloc(findings->len + 1, sizeof(*dropped.items));
	for (size_t i = 0; i < findings->len; i++) {
		const struct change *change = &review->whole.items[findings->items[i].change];
		bool earlier = review->since[0] && !is_among(&recent, change->old.path) &&
			       !is_among(&recent, change->new.path);

		if (!earlier && paths_match(&review->paths, change))
			findings->items[kept++] = findings->items[i];
		else
			dropped.items[dropped.len++] = findings->items[i];
		review->findings_earlier += earlier;
	}
	findings->len = kept;
	review->findings_outside = dropped.len - review->findings_earlier;
}

int review_select(const struct places *places, struct review *review, struct err *err)
{
	const struct draft *draft = review->draft;
	const struct change_list *changes = &review->whole;
	enum reviewed seen = review->as_list ? REVIEWED_LISTED : REVIEWED_WHOLE;
	struct draft earlier = *draft; /* borrows all that it points to */
	int was_reviewed = review->since_last ? reviewed_pin(&earlier, seen, err) : 0;

	if (was_reviewed < 0 ||
	    changes_between(draft->clone, &draft->base_tree, &draft->tip_tree, &review->whole,
			    err) < 0 ||
	    triggers_scan(places, draft, changes, review->checkout, &review->findings, err) < 0)
		return -1;
	if (was_reviewed) {
		memcpy(review->since, earlier.tip, sizeof(review->since));
		if (since_changes(draft, &earlier, &review->recent, err) < 0)
			return -1;
		changes = &review->recent;
	}
	review->files = xcalloc(changes->len + 1, sizeof(*review->files));
	for (size_t i = 0; i < changes->len; i++)
		if (paths_match(&review->paths, &changes->items[i]))
			review->files[review->len++].change = &changes->items[i];
	sift_findings(review);
	return 0;
}

int review_compare(struct review *review, struct err *err)
{
	const struct page_totals *totals = &review->diff.totals;

	for (struct review_file *file = review->files; file < review->files + review->len; file++) {
		struct page_totals before = *totals;

		if (render_change(&review->diff, review->draft->clone, file->change, err) < 0)
			return -1;
		file->totals = (struct page_totals){
			.added = totals->added - before.added,
			.removed = totals->removed - before.removed,
			.unshown = totals->unshown - before.unshown,
		};
		if (MAX(totals->bytes, review->diff.text.len) > REVIEW_BYTES_MAX) {
			err_set(err, "the changed files are too large to review at once: over %s",
				units_size(REVIEW_BYTES_MAX).text);
			return err_hint(err,
					"Name some paths, or see the flagged files with --check.");
		}
	}
	return history_read(review->draft, review->since[0] ? review->since : NULL,
			    &review->history, err);
}

void review_free(struct review *review)
{
	paths_free(&review->paths);
	change_list_free(&review->whole);
	change_list_free(&review->recent);
	free(review->files);
	finding_list_free(&review->findings);
	history_free(&review->history);
	buf_free(&review->diff.text);
	*review = (struct review){ 0 };
}
