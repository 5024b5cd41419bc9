#include "vmrun/review/picker/choose_commit.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "vmrun/review/display/describe.h"
#include "vmrun/review/draft/last_review.h"
#include "vmrun/review/picker/items.h"

/* Whether an unfinished pick keeps its commit. reviewed is empty if there was no review. */
static bool resumes(const struct progress *progress, const char *reviewed)
{
	return progress && progress->commit &&
	       (!reviewed[0] || str_eq(reviewed, progress->reviewed ?: ""));
}

static int warn_of_other_work(const struct draft *draft, struct err *err)
{
	AUTO(history_free) struct history history = { 0 };
	AUTO(strv_free) struct strv notes = { 0 };

	if (history_read(draft, NULL, &history, err) < 0)
		return -1;
	describe_missing_work(draft, &history, &notes);
	for (size_t i = 0; i < notes.len; i++)
		say("%s", notes.items[i]);
	return 0;
}

/*
 * Moves the draft to its last whole review, or else to its last review of any kind, and copies that
 * tip to commit. Returns 1 if the review was whole, 0, or -1.
 */
static int restore_last_review(struct draft *draft, char commit[OID_HEX_LEN + 1], struct err *err)
{
	int whole = last_review_restore(draft, REVIEWED_WHOLE, err);
	int any = whole ?: last_review_restore(draft, REVIEWED_PART, err);

	if (any > 0)
		memcpy(commit, draft->tip, sizeof(draft->tip));
	return any < 0 ? -1 : whole;
}

int choose_commit(struct draft *draft, const char *name, struct progress *progress, struct err *err)
{
	AUTO_FREE char *newest = xstrdup(draft->tip);
	git_oid newest_tree = draft->tip_tree;
	char reviewed[OID_HEX_LEN + 1] = "";
	const char *commit = draft->tip;
	int whole;

	/*
	 * Do this before the draft moves to an older commit, or its own newer work would count as
	 * other work.
	 */
	if (warn_of_other_work(draft, err) < 0)
		return -1;
	whole = restore_last_review(draft, reviewed, err);
	if (whole < 0)
		return -1;
	if (resumes(progress, reviewed)) {
		if (!str_eq(progress->commit, commit) &&
		    draft_set_tip(draft, progress->commit, err) < 0)
			return -1;
	} else if (!reviewed[0] && draft->is_saving) {
		err_set(err, "task %s is still saving its newest work", draft->task.name);
		return err_hint(err, "Try again, or settle for the last save: vmrun review %s",
				name);
	}

	if (!whole)
		say("%s has not been reviewed%s; using commit " SHORT_COMMIT, name,
		    reviewed[0] ? " in full" : "", commit);
	if (progress && progress->commit && !str_eq(commit, progress->commit))
		say("moving this pick from " SHORT_COMMIT " to " SHORT_COMMIT
		    ", which you have since reviewed",
		    progress->commit, commit);
	if (!git_oid_equal(&newest_tree, &draft->tip_tree))
		say("%s has newer work (" SHORT_COMMIT "), which this pick of " SHORT_COMMIT
		    " leaves out\nTo include it, first read its whole diff, not through a pipe: "
		    "vmrun review %s%s",
		    name, newest, commit, name, whole ? " --since-last" : "");
	if (progress)
		str_replace(&progress->reviewed, reviewed[0] ? reviewed : NULL);
	return 0;
}
