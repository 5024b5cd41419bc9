#include "vmrun/review/display/since_last.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "vmrun/review/draft/renames.h"

static bool load_text(git_repository *repo, const struct side *side, struct content *content,
		      git_merge_file_input *input)
{
	struct err ignored;

	if (!S_ISREG(side->mode) || content_load(repo, side, content, &ignored) < 0)
		return false;
	*input = (git_merge_file_input){
		.version = GIT_MERGE_FILE_INPUT_VERSION,
		.ptr = content->bytes.at,
		.size = content->bytes.left,
		.mode = side->mode,
	};
	return content->kind == CONTENT_TEXT;
}

/* Returns base with the change work merged into it, or base itself if they conflict. */
static struct side replay(git_repository *repo, const struct change *work, const struct side *base)
{
	AUTO(content_free) struct content old = { 0 };
	AUTO(content_free) struct content new = { 0 };
	AUTO(content_free) struct content base_content = { 0 };
	AUTO(git_merge_file_result_free) git_merge_file_result merged = { 0 };
	git_merge_file_input ancestor, ours, theirs;
	git_oid id;

	if (side_equal(&work->old, base))
		return work->new;
	if (!load_text(repo, &work->old, &old, &ancestor) ||
	    !load_text(repo, &work->new, &new, &ours) ||
	    !load_text(repo, base, &base_content, &theirs) ||
	    git_merge_file(&merged, &ancestor, &ours, &theirs, NULL) < 0 || !merged.automergeable ||
	    git_blob_create_from_buffer(&id, repo, merged.ptr ?: "", merged.len) < 0)
		return *base;
	return (struct side){ base->path, id, merged.mode };
}

/* The result borrows path. */
static int find_file(git_tree *tree, char *path, struct side *out, struct err *err)
{
	AUTO(git_tree_entry_free_ptr) git_tree_entry *entry = NULL;
	int result = git_tree_entry_bypath(&entry, tree, path);

	*out = (struct side){ 0 };
	if (result < 0)
		return result == GIT_ENOTFOUND ? 0 : err_git(err, "cannot look up %s", path);
	if (git_tree_entry_type(entry) != GIT_OBJECT_TREE)
		*out = (struct side){ path, *git_tree_entry_id(entry),
				      git_tree_entry_filemode(entry) };
	return 0;
}

static void add_if_different(struct change_list *out, struct side old, struct side new)
{
	if (side_equal(&old, &new))
		return;
	old.path = old.path ? xstrdup(old.path) : NULL;
	new.path = new.path ? xstrdup(new.path) : NULL;
	change_list_push(out, (struct change){ old, new });
}

/* Lists what the changes now add to the changes then. Both lists are sorted by path. */
static int subtract(const struct draft *draft, const struct change_list *then,
		    const struct change_list *now, struct change_list *out, struct err *err)
{
	AUTO(git_tree_free_ptr) git_tree *tip = NULL;

	if (git_tree_lookup(&tip, draft->clone, &draft->tip_tree) < 0)
		return err_git(err, "cannot read the files of %.12s", draft->tip);
	for (size_t t = 0, n = 0; t < then->len || n < now->len;) {
		int order = t == then->len  ? 1
			    : n == now->len ? -1
					    : strcmp(change_path(&then->items[t]),
						     change_path(&now->items[n]));
		const struct change *work = order <= 0 ? &then->items[t++] : NULL;
		struct change present;

		if (order >= 0) {
			present = now->items[n++];
		} else {
			if (find_file(tip, work->new.path ?: work->old.path, &present.new, err) < 0)
				return -1;
			present.old = present.new;
		}
		add_if_different(out, work ? replay(draft->clone, work, &present.old) : present.old,
				 present.new);
	}
	return 0;
}

int since_last_changes(const struct draft *draft, const struct draft *earlier,
		       struct change_list *out, struct err *err)
{
	AUTO(change_list_free) struct change_list then = { 0 };
	AUTO(change_list_free) struct change_list now = { 0 };
	struct draft opened = *draft;

	if (changes_by_path(draft->clone, &earlier->base_tree, &earlier->tip_tree, &then, err) < 0)
		return err_wrap(err, "cannot read what was last reviewed");
	if (changes_by_path(draft->clone, &draft->base_tree, &draft->tip_tree, &now, err) < 0 ||
	    trees_keep_in_memory(draft->clone, err) < 0 ||
	    submodules_open_restored(&opened, earlier, err) < 0 ||
	    subtract(&opened, &then, &now, out, err) < 0)
		return -1;
	renames_find(draft->clone, out);
	return 0;
}
