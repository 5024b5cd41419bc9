#include "vmrun/review/draft/comparison.h"

#include "common/base/alloc.h"

/* The text to diff for one side. A submodule becomes one line, which is kept in scratch. */
static struct cursor text_of(const struct side *side, const struct content *content,
			     struct buf *scratch)
{
	if (content->kind == CONTENT_TEXT)
		return content->bytes;
	if (side->path && side->mode == GIT_FILEMODE_COMMIT)
		buf_printf(scratch, "Subproject commit %s\n", git_oid_tostr_s(&side->id));
	return cursor_over(buf_str(scratch), scratch->len);
}

/* Removes all of old and adds all of new: a line means something else in a symlink. */
static int replace_whole(struct cursor old, struct cursor new, struct hunk_list *out,
			 struct err *err)
{
	AUTO(hunk_list_free) struct hunk_list added = { 0 };
	struct cursor nothing = cursor_over("", 0);

	if (hunks_between(old, nothing, out, err) < 0 ||
	    hunks_between(nothing, new, &added, err) < 0)
		return -1;
	for (; added.len > 0; added.len--)
		ARRAY_PUSH(out->items, out->len, added.items[added.len - 1]);
	return 0;
}

int comparison_make(git_repository *repo, const struct change *change, struct comparison *out,
		    struct err *err)
{
	struct cursor old, new;

	if (change_keeps_content(change))
		return 0;
	if (content_load(repo, &change->old, &out->old, err) < 0 ||
	    content_load(repo, &change->new, &out->new, err) < 0)
		return -1;
	/* Such a file may still have the old lines, so do not show them as removed. */
	if (out->new.kind == CONTENT_TOO_LARGE || out->new.kind == CONTENT_MISSING)
		return 0;
	old = text_of(&change->old, &out->old, &out->old_submodule);
	new = text_of(&change->new, &out->new, &out->new_submodule);
	if (change_is_retyped(change))
		return replace_whole(old, new, &out->hunks, err);
	if (out->old_submodule.len + out->new_submodule.len > 0)
		return hunks_between(old, new, &out->hunks, err);
	return hunks_between_files(&out->old, &out->new, &out->hunks, err);
}

int comparison_measure(git_repository *repo, const struct change *change, struct comparison *out,
		       struct err *err)
{
	if (change_keeps_content(change))
		return 0;
	if (content_measure(repo, &change->old, &out->old, err) < 0)
		return -1;
	return content_measure(repo, &change->new, &out->new, err);
}

void comparison_free(struct comparison *comparison)
{
	content_free(&comparison->old);
	content_free(&comparison->new);
	hunk_list_free(&comparison->hunks);
	buf_free(&comparison->old_submodule);
	buf_free(&comparison->new_submodule);
}
