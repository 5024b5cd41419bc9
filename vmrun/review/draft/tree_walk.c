#include "vmrun/review/draft/tree_walk.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cursor.h"

#define MODE_DIGITS_MAX 7

/* A tree object, and the entry that it has been read up to. */
struct listing {
	git_odb_object *object;
	struct cursor rest;
	struct tree_entry entry; /* its mode is 0 after the last entry */
};

static void listing_free(struct listing *listing)
{
	git_odb_object_free(listing->object);
}

/* Normalises a mode as git does, since old trees have other permission bits. */
static uint32_t canonical_mode(uint32_t mode)
{
	if (S_ISREG(mode))
		return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
	if (S_ISLNK(mode))
		return GIT_FILEMODE_LINK;
	return S_ISDIR(mode) ? GIT_FILEMODE_TREE : GIT_FILEMODE_COMMIT;
}

static int listing_next(struct listing *listing, struct err *err)
{
	struct cursor digits;
	uint32_t mode = 0;

	listing->entry.mode = 0;
	if (listing->rest.left == 0)
		return 0;
	if (!cursor_until(&listing->rest, ' ', &digits) || digits.left > MODE_DIGITS_MAX ||
	    !cursor_string(&listing->rest, &listing->entry.name) || !listing->entry.name[0] ||
	    !cursor_copy(&listing->rest, listing->entry.id.id, GIT_OID_RAWSZ))
		return err_set(err, "tree %s is damaged",
			       git_oid_tostr_s(git_odb_object_id(listing->object)));
	for (size_t i = 0; i < digits.left; i++)
		mode = mode << 3 | (digits.at[i] & 7);
	listing->entry.mode = canonical_mode(mode);
	return 0;
}

static int listing_open(const struct tree_walk *walk, const git_oid *id, struct listing *out,
			struct err *err)
{
	if (git_oid_is_zero(id))
		return 0;
	if (git_odb_read(&out->object, walk->objects, id) < 0)
		return err_git(err, "cannot read the folder /%s", buf_str(&walk->path));
	if (git_odb_object_type(out->object) != GIT_OBJECT_TREE)
		return err_set(err, "/%s is not a folder", buf_str(&walk->path));
	out->rest = cursor_over(git_odb_object_data(out->object), git_odb_object_size(out->object));
	return listing_next(out, err);
}

static int sorting_byte(const struct tree_entry *entry, size_t at)
{
	return (unsigned char)entry->name[at] ?: entry->mode == GIT_FILEMODE_TREE ? '/' : '\0';
}

/* Git's order, in which a folder's name ends in a slash. It is also the order of whole paths. */
static int compare_entries(const struct tree_entry *a, const struct tree_entry *b)
{
	size_t at = 0;

	if (!a->mode || !b->mode)
		return a->mode ? -1 : 1;
	while (a->name[at] && a->name[at] == b->name[at])
		at++;
	return sorting_byte(a, at) - sorting_byte(b, at);
}

static int visit(struct tree_walk *walk, const struct tree_entry *old, const struct tree_entry *new,
		 struct err *err)
{
	size_t folder_len = walk->path.len;
	int result;

	if (old && new && old->mode == new->mode && git_oid_equal(&old->id, &new->id))
		return 0;
	buf_puts(&walk->path, folder_len > 0 ? "/" : "");
	buf_puts(&walk->path, (new ?: old)->name);
	result = walk->visit(walk, old, new, err);
	buf_truncate(&walk->path, folder_len);
	return result;
}

int tree_walk(struct tree_walk *walk, git_oid old_tree, git_oid new_tree, struct err *err)
{
	AUTO(listing_free) struct listing old = { 0 };
	AUTO(listing_free) struct listing new = { 0 };

	if (listing_open(walk, &old_tree, &old, err) < 0 ||
	    listing_open(walk, &new_tree, &new, err) < 0)
		return -1;
	while (old.entry.mode || new.entry.mode) {
		int order = compare_entries(&old.entry, &new.entry);

		if (visit(walk, order <= 0 ? &old.entry : NULL, order >= 0 ? &new.entry : NULL,
			  err) < 0 ||
		    (order <= 0 && listing_next(&old, err) < 0) ||
		    (order >= 0 && listing_next(&new, err) < 0))
			return -1;
	}
	return 0;
}
