#include "vmrun/review/display/review.h"

#include "common/base/alloc.h"
#include "common/text/units.h"
#include "vmrun/review/display/since_last.h"

static bool has_either_path(const struct strset *paths, const struct change *change)
{
	return strset_has(paths, change_path(change)) ||
	       (change->old.path && strset_has(paths, change->old.path));
}

static void list_paths(const struct change_list *changes, struct strset *paths)
{
	for (size_t i = 0; i < changes->len; i++) {
		strset_add(paths, change_path(&changes->items[i]));
		if (changes->items[i].old.path)
			strset_add(paths, changes->items[i].old.path);
	}
}

/* An unchanged file can gain a flag or another trigger, as when a hook begins to call it. */
static int list_flagged_earlier(const struct reading *reading, const struct draft *earlier,
				struct strset *flags, struct err *err)
{
	AUTO(change_list_free) struct change_list changes = { 0 };
	AUTO(finding_list_free) struct finding_list findings = { 0 };

	if (submodules_changes(earlier, &changes, err) < 0 ||
	    reading_find_flags(reading, earlier, &changes, &findings, err) < 0)
		return err_wrap(err, "cannot read what was last reviewed");
	for (size_t i = 0; i < findings.len; i++)
		flag_set_add(flags, findings.items[i].path, findings.items[i].trigger);
	return 0;
}

/* Keeps the findings in the files under review, and counts the others. */
static void filter_findings(struct review *review, struct strset *flagged_earlier)
{
	struct finding_list *findings = &review->findings;
	AUTO(finding_list_free) struct finding_list dropped = { 0 };
	AUTO(strset_free) struct strset recent = { 0 };
	size_t kept = 0;

	list_paths(&review->recent, &recent);
	dropped.items = xcalloc(findings->len + 1, sizeof(*dropped.items));
	for (size_t i = 0; i < findings->len; i++) {
		const struct finding *finding = &findings->items[i];
		const struct change *change = &review->whole.items[finding->change];
		bool is_new_flag = flag_set_add(flagged_earlier, finding->path, finding->trigger);
		bool earlier = !is_new_flag && !has_either_path(&recent, change);

		if (!earlier && pathspec_match(&review->paths, change))
			findings->items[kept++] = findings->items[i];
		else
			dropped.items[dropped.len++] = findings->items[i];
		review->findings_earlier += earlier;
	}
	findings->len = kept;
	review->findings_outside = dropped.len - review->findings_earlier;
}

int review_select(const struct reading *reading, struct review *review, struct err *err)
{
	const struct draft *draft = review->draft;
	const struct change_list *changes = &review->whole;
	AUTO(strset_free) struct strset flagged_earlier = { 0 };

	if (submodules_changes(draft, &review->whole, err) < 0 ||
	    reading_find_flags(reading, draft, changes, &review->findings, err) < 0)
		return -1;
	if (review->since[0]) {
		struct draft earlier = review->earlier;

		earlier.clone = draft->clone;
		if (submodules_open(&earlier, err) < 0 ||
		    since_last_changes(draft, &earlier, &review->recent, err) < 0 ||
		    list_flagged_earlier(reading, &earlier, &flagged_earlier, err) < 0)
			return -1;
		changes = &review->recent;
	}
	review->files = xcalloc(changes->len + 1, sizeof(*review->files));
	for (size_t i = 0; i < changes->len; i++)
		if (pathspec_match(&review->paths, &changes->items[i]))
			review->files[review->len++].change = &changes->items[i];
	filter_findings(review, &flagged_earlier);
	return 0;
}

int review_compare(struct review *review, struct err *err)
{
	const struct page_totals *totals = &review->diff.totals;

	for (struct review_file *file = review->files; file < review->files + review->len; file++) {
		struct page_totals before = *totals;
		AUTO(comparison_free) struct comparison comparison = { 0 };

		if (comparison_make(review->draft->clone, file->change, &comparison, err) < 0)
			return -1;
		render_change(&review->diff, file->change, &comparison);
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
	return 0;
}

void review_free(struct review *review)
{
	pathspec_free(&review->paths);
	submodule_list_free(&review->earlier.submodules);
	change_list_free(&review->whole);
	change_list_free(&review->recent);
	free(review->files);
	finding_list_free(&review->findings);
	history_free(&review->history);
	prompts_free(&review->prompts);
	activity_free(&review->activity);
	buf_free(&review->diff.text);
	*review = (struct review){ 0 };
}
