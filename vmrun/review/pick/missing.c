#include "vmrun/review/pick/missing.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/pick/compose.h"

/* The revision's files, as seen from the tree start. */
struct revision {
	const struct scratch_repo *scratch;
	struct lfs_clean lfs;
	git_oid start;
	git_tree *tree;

	/* From start to the revision, by old path. Read only once a file is not in its place. */
	struct change_list changes;
	enum {
		CHANGES_UNREAD,
		CHANGES_READ,
		CHANGES_UNREADABLE
	} state;
};

static int revision_open(const struct scratch_repo *scratch, const git_oid *onto,
			 const git_oid *start, struct revision *out, struct err *err)
{
	*out = (struct revision){ scratch, { .scratch = scratch }, .start = *start };
	if (git_tree_lookup(&out->tree, scratch->repo, onto) < 0)
		return err_git(err, "cannot read the files of --onto");
	return 0;
}

static void revision_free(struct revision *revision)
{
	lfs_clean_free(&revision->lfs);
	git_tree_free(revision->tree);
	change_list_free(&revision->changes);
}

/* The result borrows path, or has none if there is no such file. */
static struct side file_at(const git_tree *tree, char *path)
{
	AUTO(git_tree_entry_free_ptr) git_tree_entry *entry = NULL;

	if (!path || git_tree_entry_bypath(&entry, tree, path) < 0 ||
	    git_tree_entry_filemode(entry) == GIT_FILEMODE_TREE)
		return (struct side){ 0 };
	return (struct side){ path, *git_tree_entry_id(entry), git_tree_entry_filemode(entry) };
}

static int by_old_path(const void *a, const void *b)
{
	return strcmp(((const struct change *)a)->old.path ?: "",
		      ((const struct change *)b)->old.path ?: "");
}

/* What became of a file that has left its path, or NULL if a partial clone cannot tell. */
static const struct change *find_fate(struct revision *revision, const struct change *change)
{
	struct change_list *changes = &revision->changes;
	struct err ignored;

	if (revision->state == CHANGES_UNREAD) {
		revision->state = CHANGES_UNREADABLE;
		if (changes_between(revision->scratch->repo, &revision->start,
				    git_tree_id(revision->tree), changes, &ignored) < 0 ||
		    changes->len == 0)
			return NULL;
		qsort(changes->items, changes->len, sizeof(*change), by_old_path);
		revision->state = CHANGES_READ;
	}
	if (revision->state != CHANGES_READ)
		return NULL;
	return bsearch(change, changes->items, changes->len, sizeof(*change), by_old_path);
}

/* The revision's version of a changed file, under whatever name. Unknown counts as unchanged. */
static struct side find_ours(struct revision *revision, const struct change *change)
{
	struct side ours = file_at(revision->tree, change->old.path);
	const struct change *fate;

	if (!ours.path)
		ours = file_at(revision->tree, change->new.path);
	if (ours.path || !change->old.path)
		return ours;
	fate = find_fate(revision, change);
	return fate ? fate->new : change->old;
}

/* If like is an LFS pointer, makes a pointer of file too, as a pick would. */
static int convert_like(struct revision *revision, struct side like, struct side *file,
			struct err *err)
{
	if (!like.path || !file->path || !S_ISREG(like.mode) ||
	    !lfs_clean_names_pointer(&revision->lfs, &like.id))
		return 0;
	like.path = file->path;
	return lfs_clean_convert(&revision->lfs, &like, file, err);
}

static bool has_same_content(const struct side *a, const struct side *b)
{
	return a->path && b->path && !((a->mode ^ b->mode) & S_IFMT) &&
	       git_oid_equal(&a->id, &b->id);
}

/* Returns 1 if the file is one of lines, 0, or -1. */
static int load_text(const struct revision *revision, const struct side *side, struct content *out,
		     struct err *err)
{
	if (!side->path || !S_ISREG(side->mode))
		return 0;
	if (content_load(revision->scratch->repo, side, out, err) < 0)
		return -1;
	return out->kind == CONTENT_TEXT && !lfs_clean_is_pointer(out->bytes);
}

/* Gives file those of the blocks from it to theirs that ours has too. */
static int share_blocks(const struct revision *revision, const struct side *ours,
			const struct side *theirs, struct side *file, struct err *err)
{
	AUTO(content_free) struct content old_text = { 0 };
	AUTO(content_free) struct content our_text = { 0 };
	AUTO(content_free) struct content their_text = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	int result = load_text(revision, file, &old_text, err);

	if (result > 0)
		result = load_text(revision, ours, &our_text, err);
	if (result > 0)
		result = load_text(revision, theirs, &their_text, err);
	if (result <= 0)
		return result;
	if (blocks_apply_shared(old_text.bytes, our_text.bytes, their_text.bytes, &text, err) < 0)
		return -1;
	if (git_odb_write(&file->id, revision->scratch->objects, buf_str(&text), text.len,
			  GIT_OBJECT_BLOB) < 0)
		return err_git(err, "cannot keep a file in memory");
	return 0;
}

/* Sets *file to the change's old side, with as much of the change as the revision has. */
static int share_change(struct revision *revision, const struct change *change, struct side *file,
			struct err *err)
{
	struct side ours = find_ours(revision, change), theirs = change->new;

	*file = change->old;
	if (!ours.path && !theirs.path)
		*file = theirs;
	if (!ours.path || !theirs.path)
		return 0;
	if (convert_like(revision, ours, &theirs, err) < 0)
		return -1;
	if (!file->path || change_is_retyped(change)) {
		if (has_same_content(&ours, &theirs))
			*file = theirs;
		return 0;
	}
	if (str_eq(ours.path, theirs.path))
		file->path = theirs.path;
	if (ours.mode == theirs.mode)
		file->mode = theirs.mode;
	if (has_same_content(&ours, &theirs))
		file->id = theirs.id;
	if (has_same_content(file, &ours) || has_same_content(file, &theirs))
		return 0;
	return share_blocks(revision, &ours, &theirs, file, err);
}

/* Gives *start those of the changes from it to theirs that the revision has too. */
static int share_changes(const struct scratch_repo *scratch, const struct onto *onto,
			 const git_oid *theirs, git_oid *start, struct err *err)
{
	AUTO(revision_free) struct revision revision = { 0 };
	AUTO(change_list_free) struct change_list changes = { 0 };
	AUTO_FREE struct change *shared = NULL; /* borrows its paths */
	size_t len = 0;

	if (revision_open(scratch, &onto->tree, start, &revision, err) < 0 ||
	    changes_between(scratch->repo, start, theirs, &changes, err) < 0)
		return -1;
	shared = xcalloc(changes.len + 1, sizeof(*shared));
	for (const struct change *change = changes.items; change < changes.items + changes.len;
	     change++) {
		struct side file;

		if (share_change(&revision, change, &file, err) < 0)
			return -1;
		if (!side_equal(&file, &change->old) || file.path != change->old.path)
			shared[len++] = (struct change){ change->old, file };
	}
	return compose_changes(scratch, &(struct change_list){ shared, len }, start, err);
}

/* The bare clone may have lost a part of what a pick took, along with a task that was purged. */
static bool is_whole(const struct scratch_repo *scratch, const git_oid *tree)
{
	AUTO(change_list_free) struct change_list changes = { 0 };
	struct err ignored;

	if (changes_between(scratch->repo, &scratch->base_tree, tree, &changes, &ignored) < 0)
		return false;
	for (const struct change *change = changes.items; change < changes.items + changes.len;
	     change++)
		if (change->new.path && change->new.mode != GIT_FILEMODE_COMMIT &&
		    !change_keeps_content(change) &&
		    !git_odb_exists(scratch->objects, &change->new.id))
			return false;
	return true;
}

int missing_find_start(const struct scratch_repo *scratch, const struct onto *onto,
		       const git_oid *tip, git_oid *start, struct err *err)
{
	*start = scratch->base_tree;
	if (git_oid_is_zero(&onto->tree))
		return 0;
	/* A pick in the history counts however the user has changed it since, unless by undoing. */
	if (onto->contained && is_whole(scratch, &onto->contained->taken)) {
		*start = onto->contained->taken;
		if (share_changes(scratch, onto, &scratch->base_tree, start, err) < 0)
			return -1;
	}
	/* Others may have been rebased or squashed, so they count where their lines are there. */
	for (size_t i = onto->earlier.len; i-- > 0;) {
		const git_oid *taken = &onto->earlier.items[i].taken;

		if (is_whole(scratch, taken) && share_changes(scratch, onto, taken, start, err) < 0)
			return -1;
	}
	return share_changes(scratch, onto, tip, start, err);
}

static int find_others(struct revision *revision, const struct change *change,
		       struct block_list *out, struct err *err)
{
	struct side ours = find_ours(revision, change);
	AUTO(content_free) struct content old_text = { 0 };
	AUTO(content_free) struct content our_text = { 0 };
	int is_text;

	if (has_same_content(&change->old, &ours) || (!change->old.path && !ours.path))
		return 0;
	is_text = load_text(revision, &change->old, &old_text, err);
	if (is_text > 0)
		is_text = load_text(revision, &ours, &our_text, err);
	if (is_text != 0)
		return is_text < 0 ? -1 : blocks_between(old_text.bytes, our_text.bytes, out, err);
	ARRAY_PUSH(out->items, out->len, (struct block){ .old_end = CONTENT_BYTES_MAX });
	return 0;
}

int missing_list(const struct scratch_repo *scratch, const git_oid *onto, const struct draft *rest,
		 struct missing *out, struct err *err)
{
	AUTO(revision_free) struct revision revision = { 0 };
	AUTO(change_list_free) struct change_list changes = { 0 };

	if (revision_open(scratch, onto, &rest->base_tree, &revision, err) < 0 ||
	    submodules_changes(rest, &changes, err) < 0)
		return -1;
	out->others = xcalloc(changes.len + 1, sizeof(*out->others));
	for (struct change *change = changes.items; change < changes.items + changes.len;
	     change++) {
		struct side converted = change->new;

		/* The draft has a large file's content, where the start has its pointer. */
		if (convert_like(&revision, change->old, &converted, err) < 0)
			return -1;
		if (has_same_content(&change->old, &converted))
			change->new.id = converted.id;
		if (side_equal(&change->old, &change->new) && !change_is_rename(change))
			continue;
		change_list_push(&out->changes, *change);
		*change = (struct change){ 0 };
		if (find_others(&revision, &out->changes.items[out->changes.len - 1],
				&out->others[out->changes.len - 1], err) < 0)
			return -1;
	}
	return 0;
}

void missing_free(struct missing *missing)
{
	for (size_t i = 0; missing->others && i < missing->changes.len; i++)
		block_list_free(&missing->others[i]);
	free(missing->others);
	change_list_free(&missing->changes);
}
