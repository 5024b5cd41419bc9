#include "vmrun/review/pick/cherry_pick.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/escape.h"

/* With more changed files than this, only exact renames are followed. It is git's own limit. */
#define RENAME_CANDIDATES_MAX 7000
#define CONFLICTS_SHOWN_MAX 20
#define CONFLICT_TEXT_MAX (ERR_TEXT_MAX / 2)
#define EXACT_RENAMES_ONLY 100

/* libgit2 misses a file that meets a folder if a change such as "a.c" sorts between the two. */
static bool is_conflict(git_index *index, const git_index_entry *entry)
{
	AUTO_FREE char *folder = xasprintf("%s/", entry->path);

	return git_index_entry_is_conflict(entry) ||
	       git_index_find_prefix(NULL, index, folder) == 0;
}

static int refuse_conflicts(git_index *index, struct err *err)
{
	AUTO(buf_free) struct buf paths = { 0 };
	const char *last = "";
	size_t shown = 0, hidden = 0;

	for (size_t i = 0; i < git_index_entrycount(index); i++) {
		const git_index_entry *entry = git_index_get_byindex(index, i);
		AUTO_FREE char *path = NULL;

		if (!is_conflict(index, entry) || str_eq(entry->path, last))
			continue;
		last = entry->path;
		path = escape_dup(last, ESCAPE_LINE);
		if (shown > 0 &&
		    (shown == CONFLICTS_SHOWN_MAX || paths.len + strlen(path) > CONFLICT_TEXT_MAX))
			hidden++;
		else
			buf_printf(&paths, "%s%s", shown++ ? ", " : "", path);
	}
	if (shown == 0)
		return 0;
	if (hidden > 0)
		buf_printf(&paths, " and %zu more", hidden);
	err_format(err, 0, "it conflicts in %s", buf_str(&paths));
	return err_hint(err, "Leave those changes out, or pick without --onto and then rebase.");
}

static int merge(git_repository *repo, const git_oid *before, const git_oid *after,
		 const git_oid *onto, git_index **out)
{
	AUTO(git_tree_free_ptr) git_tree *ancestor = NULL;
	AUTO(git_tree_free_ptr) git_tree *theirs = NULL;
	AUTO(git_tree_free_ptr) git_tree *ours = NULL;
	git_merge_options options;
	int result;

	if ((result = git_merge_options_init(&options, GIT_MERGE_OPTIONS_VERSION)) < 0 ||
	    (result = git_tree_lookup(&ancestor, repo, before)) < 0 ||
	    (result = git_tree_lookup(&theirs, repo, after)) < 0 ||
	    (result = git_tree_lookup(&ours, repo, onto)) < 0)
		return result;
	options.flags = GIT_MERGE_FIND_RENAMES | GIT_MERGE_SKIP_REUC;
	options.target_limit = RENAME_CANDIDATES_MAX;
	result = git_merge_trees(out, repo, ancestor, ours, theirs, &options);
	if (result != GIT_ENOTFOUND)
		return result;
	/* A partial clone may lack a file that was wanted only to see whether it is a rename. */
	options.rename_threshold = EXACT_RENAMES_ONLY;
	return git_merge_trees(out, repo, ancestor, ours, theirs, &options);
}

int cherry_pick_tree(const struct scratch_repo *scratch, const git_oid *before,
		     const git_oid *after, git_oid *tree, struct err *err)
{
	AUTO(git_index_free_ptr) git_index *index = NULL;
	AUTO_FREE char *reason = NULL;
	int result;

	if (git_oid_equal(before, tree)) {
		*tree = *after;
		return 0;
	}
	result = merge(scratch->repo, before, after, tree, &index);
	if (result == 0 && refuse_conflicts(index, err) < 0)
		return -1;
	if (result == 0 && git_index_write_tree_to(tree, index, scratch->repo) == 0)
		return 0;
	reason = escape_dup(libgit_reason(), ESCAPE_LINE);
	err_format(err, 0, "%s", reason);
	if (result == GIT_ENOTFOUND)
		return err_hint(err, "In a partial clone, check that commit out once, "
				     "so that git downloads its files.");
	return -1;
}
