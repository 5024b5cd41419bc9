#include "vmrun/review/pick/taken.h"

#include "common/base/alloc.h"
#include "common/base/strset.h"
#include "vmrun/review/pick/blocks.h"

/* The lines that the draft changes in the hunks that were edited, each behind its '-' or '+'. */
static void list_changed_lines(const struct hunk *hunk, struct strset *changed)
{
	for (const struct line *line = hunk->lines; line < hunk->lines + hunk->len; line++) {
		AUTO_FREE char *key =
			xasprintf("%c%.*s", line->origin, (int)line->text.left, line->text.at);

		strset_add(changed, key);
	}
}

static bool are_all_changed(struct cursor lines, char origin, const struct strset *changed)
{
	while (lines.left > 0) {
		struct cursor line = line_take(&lines);
		AUTO_FREE char *key = xasprintf("%c%.*s", origin, (int)line.left, line.at);

		if (!strset_has(changed, key))
			return false;
	}
	return true;
}

/* Appends unedited, with only those edits that leave out an addition or a removal. */
static int apply_omissions(struct cursor unedited, struct cursor edited,
			   const struct strset *changed, struct buf *out, struct err *err)
{
	AUTO(lines_free) struct lines old = lines_of(unedited);
	AUTO(lines_free) struct lines new = lines_of(edited);
	AUTO(block_list_free) struct block_list edits = { 0 };
	size_t at = 0;

	if (blocks_between(old.bytes, new.bytes, &edits, err) < 0)
		return -1;
	for (const struct block *edit = edits.items; edit < edits.items + edits.len; edit++) {
		if (!are_all_changed(lines_slice(&old, edit->old_start, edit->old_end), '+',
				     changed) ||
		    !are_all_changed(lines_slice(&new, edit->new_start, edit->new_end), '-',
				     changed))
			continue;
		lines_append(out, &old, at, edit->old_start);
		lines_append(out, &new, edit->new_start, edit->new_end);
		at = edit->old_end;
	}
	lines_append(out, &old, at, old.len);
	return 0;
}

/* The change goes from the unedited file to the edited one, and is cut down to the omissions. */
static int keep_omissions(const struct scratch_repo *scratch, const struct strset *changed,
			  struct change *change, struct err *err)
{
	AUTO(content_free) struct content unedited = { 0 };
	AUTO(content_free) struct content edited = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	if (content_load(scratch->repo, &change->old, &unedited, err) < 0 ||
	    content_load(scratch->repo, &change->new, &edited, err) < 0)
		return -1;
	change->new.id = change->old.id;
	if (unedited.kind != CONTENT_TEXT || edited.kind != CONTENT_TEXT)
		return 0;
	if (apply_omissions(unedited.bytes, edited.bytes, changed, &text, err) < 0)
		return -1;
	if (git_odb_write(&change->new.id, scratch->objects, buf_str(&text), text.len,
			  GIT_OBJECT_BLOB) < 0)
		return err_git(err, "cannot keep a file in memory");
	return 0;
}

int taken_undo_rewrites(const struct pick *pick, const struct scratch_repo *scratch, git_oid *tree,
			struct err *err)
{
	AUTO_FREE struct item *items = xcalloc(pick->len + 1, sizeof(*items));
	AUTO(lfs_clean_free) struct lfs_clean lfs = { .scratch = scratch };
	AUTO(change_list_free) struct change_list edits = { 0 };
	AUTO(strset_free) struct strset changed = { 0 };
	struct pick unedited = *pick; /* borrows all that it points to */
	git_oid edited = *tree;
	bool has_edits = false;

	unedited.items = items;
	for (size_t i = 0; i < pick->len; i++) {
		items[i] = pick->items[i];
		if (!items[i].edit || items[i].choice <= CHOICE_UNDECIDED)
			continue;
		has_edits = true;
		items[i].hunk = items[i].unedited;
		list_changed_lines(&items[i].hunk, &changed);
	}
	if (!has_edits)
		return 0;
	if (compose_tree(&unedited, PICK_COMMITS_MAX, scratch, &lfs, tree, err) < 0 ||
	    changes_by_path(scratch->repo, tree, &edited, &edits, err) < 0)
		return -1;
	for (size_t i = 0; i < edits.len; i++)
		if (keep_omissions(scratch, &changed, &edits.items[i], err) < 0)
			return -1;
	return compose_changes(scratch, &edits, tree, err);
}
