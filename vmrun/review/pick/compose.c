#include "vmrun/review/pick/compose.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/text/escape.h"
#include "vmrun/review/pick/scratch_repo.h"

/* Whether an item is in the commit with this number, or in an earlier commit. */
static bool item_is_in(const struct item *item, int commit)
{
	return item->choice >= 1 && item->choice <= commit;
}

/* One line to add before old_line, or the removal of old_line. */
struct step {
	size_t old_line;
	size_t rank;
	const struct line *line;
};

static int by_line(const void *a, const void *b)
{
	const struct step *left = a, *right = b;

	if (left->old_line != right->old_line)
		return left->old_line < right->old_line ? -1 : 1;
	return (left->rank > right->rank) - (left->rank < right->rank);
}

/* Sorted, since two edited parts of a split hunk can both change the context that they share. */
static struct step *list_steps(const struct item *items, size_t len, int commit, size_t *count)
{
	struct step *steps;
	size_t lines = 1;

	for (size_t i = 0; i < len; i++)
		lines += items[i].hunk.len;
	steps = xcalloc(lines, sizeof(*steps));
	*count = 0;
	for (const struct item *item = items; item < items + len; item++) {
		size_t old_line = item->hunk.old_start;

		for (size_t i = 0; item_is_in(item, commit) && i < item->hunk.len; i++) {
			const struct line *line = &item->hunk.lines[i];

			if (line->origin != ' ') {
				steps[*count] = (struct step){ old_line, *count, line };
				++*count;
			}
			old_line += line->origin != '+';
		}
	}
	qsort(steps, *count, sizeof(*steps), by_line);
	return steps;
}

/* An edit can put a line after one that has no newline, which then gets the new line's ending. */
static void put_line(struct buf *out, struct cursor line)
{
	if (line.left == 0)
		return;
	if (out->len > 0 && out->data[out->len - 1] != '\n')
		buf_puts(out, memmem(line.at, line.left, "\r\n", 2) ? "\r\n" : "\n");
	buf_append(out, line.at, line.left);
}

/* Appends old with the commit's hunks applied. Their places are exact, so there is no search. */
static void apply_hunks(struct cursor old, const struct item *items, size_t len, int commit,
			struct buf *out)
{
	size_t count, next = 0;
	AUTO_FREE struct step *steps = list_steps(items, len, commit, &count);

	for (size_t number = 0; next < count || old.left > 0; number++) {
		struct cursor line = line_take(&old);
		bool removed = false;

		for (; next < count && steps[next].old_line == number; next++) {
			if (steps[next].line->origin == '+')
				put_line(out, steps[next].line->text);
			else
				removed = true;
		}
		if (!removed)
			put_line(out, line);
	}
}

/* A file at a path. A zero id means that the file is removed. */
struct entry {
	struct side file;
	const struct item
		*mover; /* the item that puts the file at this path, or would take it away */
};

struct entries {
	struct entry *items;
	size_t len;
};

/* Each list has room for one entry for each change. */
struct layout {
	struct entries all; /* where each changed file ends up, taken or not */
	struct entries removed;
	struct entries added;
};

static void layout_free(struct layout *layout)
{
	free(layout->all.items);
	free(layout->removed.items);
	free(layout->added.items);
}

/* Sorts '/' first, so that "a/b" comes straight after a file "a" that it would clash with. */
static int by_path(const void *a, const void *b)
{
	const unsigned char *left = (unsigned char *)((const struct entry *)a)->file.path;
	const unsigned char *right = (unsigned char *)((const struct entry *)b)->file.path;

	for (; *left && *left == *right; left++)
		right++;
	return (*left == '/' ? 1 : *left * 2) - (*right == '/' ? 1 : *right * 2);
}

static void sort_entries(struct entries *entries)
{
	qsort(entries->items, entries->len, sizeof(*entries->items), by_path);
}

/* Applies the items of one file to *file. Returns 1 if any of them is in the commit, 0, or -1. */
static int compose_file(const struct item *items, size_t len, int commit,
			const struct scratch_repo *scratch, struct side *file, struct err *err)
{
	const struct change *change = items->change;
	AUTO(content_free) struct content old = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	bool taken = false, patched = false;

	*file = change->old;
	for (const struct item *item = items; item < items + len; item++) {
		if (!item_is_in(item, commit))
			continue;
		taken = true;
		patched |= item->kind == ITEM_HUNK;
		if (!change->old.path || !change->new.path)
			*file = change->new;
		if (item->kind == ITEM_RENAME)
			file->path = change->new.path;
		if (item->kind == ITEM_FILE)
			file->id = change->new.id;
		if (item->kind == ITEM_MODE ||
		    (item->kind == ITEM_FILE && change_is_retyped(change)))
			file->mode = change->new.mode;
	}
	if (!patched)
		return taken;
	if (content_load(scratch->repo, &change->old, &old, err) < 0)
		return -1;
	apply_hunks(old.bytes, items, len, commit, &text);
	if (git_odb_write(&file->id, scratch->objects, buf_str(&text), text.len, GIT_OBJECT_BLOB) <
	    0)
		return err_git(err, "cannot apply %s", items->id);
	return 1;
}

static int list_files(const struct pick *pick, int commit, const struct scratch_repo *scratch,
		      struct lfs_clean *lfs, struct layout *out, struct err *err)
{
	out->all.items = xcalloc(pick->changes.len + 1, sizeof(struct entry));
	out->removed.items = xcalloc(pick->changes.len + 1, sizeof(struct entry));
	out->added.items = xcalloc(pick->changes.len + 1, sizeof(struct entry));
	for (size_t first = 0, end = 0; first < pick->len; first = end) {
		/* A rename is its file's first item, and an addition or a deletion its only one. */
		struct entry entry = { .mover = &pick->items[first] };
		const struct change *change = entry.mover->change;
		int taken;

		while (end < pick->len && pick->items[end].change == change)
			end++;
		taken = compose_file(entry.mover, end - first, commit, scratch, &entry.file, err);
		if (taken < 0)
			return -1;
		if (taken && change->old.path)
			out->removed.items[out->removed.len++].file.path = change->old.path;
		if (!entry.file.path)
			continue;
		if (taken && lfs_clean_convert(lfs, &change->old, &entry.file, err) < 0)
			return -1;
		out->all.items[out->all.len++] = entry;
		if (taken)
			out->added.items[out->added.len++] = entry;
	}
	sort_entries(&out->all);
	sort_entries(&out->removed);
	sort_entries(&out->added);
	return 0;
}

static int explain_clash(const struct entry *arriving, const struct entry *blocking, int commit,
			 struct err *err)
{
	AUTO_FREE char *wanted = escape_dup(arriving->file.path, ESCAPE_LINE);
	AUTO_FREE char *held = escape_dup(blocking->file.path, ESCAPE_LINE);

	err_format(err, 0, "commit %d cannot have %s (%s) while %s is in its way", commit, wanted,
		   arriving->mover->id, held);
	return err_hint(err,
			"Put %s, which %s that, in the same commit or an earlier one, "
			"or leave %s out.",
			blocking->mover->id,
			blocking->mover->kind == ITEM_RENAME ? "moves" : "deletes",
			arriving->mover->id);
}

/* The base and the draft are both valid trees, so a clash is between a new path and an old path. */
static int check_paths(const struct entries *all, int commit, struct err *err)
{
	for (size_t i = 1; i < all->len; i++) {
		const struct entry *a = &all->items[i - 1], *b = &all->items[i];
		const char *rest = str_after(b->file.path, a->file.path);

		if (rest && (!rest[0] || rest[0] == '/'))
			return item_is_in(a->mover, commit) ? explain_clash(a, b, commit, err)
							    : explain_clash(b, a, commit, err);
	}
	return 0;
}

/*
 * Applies entries, whose paths all start with the same skip bytes, to the folder *id. A zero id is
 * no folder, before and after. On failure libgit2 has the reason.
 */
/* NOLINTNEXTLINE(misc-no-recursion): changes_between() has limited the depth */
static int update_tree(git_repository *repo, git_oid *id, struct entries entries, size_t skip)
{
	AUTO(git_treebuilder_free_ptr) git_treebuilder *builder = NULL;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;

	if ((!git_oid_is_zero(id) && git_tree_lookup(&tree, repo, id) < 0) ||
	    git_treebuilder_new(&builder, repo, tree) < 0)
		return -1;
	for (size_t first = 0, end = 1; first < entries.len; first = end++) {
		struct side file = entries.items[first].file;
		size_t len = skip + strcspn(file.path + skip, "/");
		AUTO_FREE char *name = xstrndup(file.path + skip, len - skip);
		const git_tree_entry *old = git_treebuilder_get(builder, name);

		if (file.path[len] == '/') {
			while (end < entries.len &&
			       strncmp(entries.items[end].file.path, file.path, len + 1) == 0)
				end++;
			file.id = old && git_tree_entry_type(old) == GIT_OBJECT_TREE
					  ? *git_tree_entry_id(old)
					  : (git_oid){ 0 };
			file.mode = GIT_FILEMODE_TREE;
			if (update_tree(repo, &file.id,
					(struct entries){ entries.items + first, end - first },
					len + 1) < 0)
				return -1;
		}
		if (git_oid_is_zero(&file.id)
			    ? git_treebuilder_remove(builder, name) < 0
			    : git_treebuilder_insert(NULL, builder, name, &file.id, file.mode) < 0)
			return -1;
	}
	*id = (git_oid){ 0 };
	return skip > 0 && git_treebuilder_entrycount(builder) == 0
		       ? 0
		       : git_treebuilder_write(id, builder);
}

static int apply_layout(git_repository *repo, const struct layout *layout, git_oid *tree,
			struct err *err)
{
	AUTO_FREE char *reason = NULL;

	if (update_tree(repo, tree, layout->removed, 0) == 0 &&
	    update_tree(repo, tree, layout->added, 0) == 0)
		return 0;
	/* The reason may quote a name. */
	reason = escape_dup(libgit_reason(), ESCAPE_LINE);
	return err_set(err, "%s", reason);
}

int compose_changes(const struct scratch_repo *scratch, const struct change_list *changes,
		    git_oid *tree, struct err *err)
{
	AUTO(layout_free)
	struct layout layout = {
		.removed.items = xcalloc(changes->len + 1, sizeof(struct entry)),
		.added.items = xcalloc(changes->len + 1, sizeof(struct entry)),
	};

	if (changes->len == 0)
		return 0;
	for (size_t i = 0; i < changes->len; i++) {
		const struct change *change = &changes->items[i];

		if (change->old.path)
			layout.removed.items[layout.removed.len++].file.path = change->old.path;
		if (change->new.path)
			layout.added.items[layout.added.len++].file = change->new;
	}
	sort_entries(&layout.removed);
	sort_entries(&layout.added);
	return apply_layout(scratch->repo, &layout, tree, err);
}

const git_oid *compose_start(const struct pick *pick, const struct scratch_repo *scratch)
{
	return git_oid_is_zero(&pick->start) ? &scratch->base_tree : &pick->start;
}

int compose_tree(const struct pick *pick, int commit, const struct scratch_repo *scratch,
		 struct lfs_clean *lfs, git_oid *out, struct err *err)
{
	AUTO(layout_free) struct layout layout = { 0 };

	if (list_files(pick, commit, scratch, lfs, &layout, err) < 0 ||
	    check_paths(&layout.all, commit, err) < 0)
		return -1;
	*out = *compose_start(pick, scratch);
	if (apply_layout(scratch->repo, &layout, out, err) < 0)
		return err_wrap(err, "cannot build commit %d", commit);
	return 0;
}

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
	return err_set(err, "it conflicts in %s", buf_str(&paths));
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

int compose_onto(const struct scratch_repo *scratch, const git_oid *before, const git_oid *after,
		 git_oid *tree, struct err *err)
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
		return COMPOSE_CONFLICT;
	if (result == 0 && git_index_write_tree_to(tree, index, scratch->repo) == 0)
		return 0;
	reason = escape_dup(libgit_reason(), ESCAPE_LINE);
	err_format(err, 0, "%s", reason);
	if (result == GIT_ENOTFOUND)
		return err_hint(err, "In a partial clone, check that commit out once, "
				     "so that git downloads its files.");
	return -1;
}
