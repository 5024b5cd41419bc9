#include "vmrun/review/draft/changes.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "vmrun/review/draft/renames.h"

#define MODE_DIGITS_MAX 7

struct walk {
	git_odb *odb;
	struct change_list *out;
	struct buf path; /* of the folder that is being compared, with its slash */
	size_t folders;
	size_t tree_bytes;
	size_t path_bytes;
};

/* A tree, and the entry that it has been read up to. */
struct listing {
	git_odb_object *object;
	struct cursor rest;
	struct cursor name;
	uint32_t mode; /* 0 after the last entry */
	git_oid id;
};

static void listing_free(struct listing *listing)
{
	git_odb_object_free(listing->object);
}

static int too_large(struct err *err, int limit, const char *what)
{
	err_set(err, "the draft is too large: its changes take more than %d %s", limit, what);
	return err_hint(err, "Remove generated files from it in the VM, and try again.");
}

/* As git reads it: old trees have other permission bits. */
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

	listing->mode = 0;
	if (listing->rest.left == 0)
		return 0;
	if (!cursor_until(&listing->rest, ' ', &digits) || digits.left > MODE_DIGITS_MAX ||
	    !cursor_until(&listing->rest, '\0', &listing->name) ||
	    !cursor_copy(&listing->rest, listing->id.id, GIT_OID_RAWSZ))
		return err_set(err, "tree %s is damaged",
			       git_oid_tostr_s(git_odb_object_id(listing->object)));
	for (size_t i = 0; i < digits.left; i++)
		mode = mode << 3 | (digits.at[i] & 7);
	listing->mode = canonical_mode(mode);
	return 0;
}

static int listing_open(struct walk *walk, const git_oid *id, struct listing *out, struct err *err)
{
	git_object_t type;
	size_t size;

	if (!id || git_oid_is_zero(id))
		return 0;
	if (git_odb_read_header(&size, &type, walk->odb, id) < 0)
		return err_git(err, "cannot read the folder /%s", buf_str(&walk->path));
	if (type != GIT_OBJECT_TREE)
		return err_set(err, "/%s is not a folder", buf_str(&walk->path));
	if (size > CHANGES_TREE_BYTES_MAX - walk->tree_bytes)
		return too_large(err, CHANGES_TREE_BYTES_MAX, "bytes of folder listings");
	walk->tree_bytes += size;
	if (git_odb_read(&out->object, walk->odb, id) < 0)
		return err_git(err, "cannot read the folder /%s", buf_str(&walk->path));
	out->rest = cursor_over(git_odb_object_data(out->object), git_odb_object_size(out->object));
	return listing_next(out, err);
}

static int byte_at(const struct listing *entry, size_t at)
{
	if (at < entry->name.left)
		return (unsigned char)entry->name.at[at];
	return entry->mode == GIT_FILEMODE_TREE ? '/' : '\0';
}

/* Git's order, in which a folder's name ends in a slash. It is also the order of whole paths. */
static int compare_entries(const struct listing *a, const struct listing *b)
{
	size_t len = MIN(a->name.left, b->name.left);

	if (!a->mode || !b->mode)
		return a->mode ? -1 : 1;
	return memcmp(a->name.at, b->name.at, len) ?: byte_at(a, len) - byte_at(b, len);
}

static struct side side_of(const struct walk *walk, const struct listing *entry)
{
	if (!entry)
		return (struct side){ 0 };
	return (struct side){ xstrdup(buf_str(&walk->path)), entry->id, entry->mode };
}

static int add_file(struct walk *walk, const struct listing *old, const struct listing *new,
		    struct err *err)
{
	walk->path_bytes += walk->path.len;
	if (walk->out->len == CHANGES_FILES_MAX)
		return too_large(err, CHANGES_FILES_MAX, "files");
	if (walk->path_bytes > CHANGES_PATH_BYTES_MAX)
		return too_large(err, CHANGES_PATH_BYTES_MAX, "bytes of paths");
	change_list_push(walk->out, (struct change){ side_of(walk, old), side_of(walk, new) });
	return 0;
}

static int compare_trees(struct walk *walk, const git_oid *old_id, const git_oid *new_id,
			 struct err *err);

/* Either entry may be NULL. The limit on a path's length bounds the recursion. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static int visit(struct walk *walk, const struct listing *old, const struct listing *new,
		 struct err *err)
{
	const struct listing *entry = new ?: old;
	size_t parent_len = walk->path.len;
	int result;

	if (old && new && old->mode == new->mode && git_oid_equal(&old->id, &new->id))
		return 0;
	if (parent_len + entry->name.left > CHANGES_PATH_MAX)
		return too_large(err, CHANGES_PATH_MAX, "bytes in one path");
	buf_append(&walk->path, entry->name.at, entry->name.left);
	if (entry->mode == GIT_FILEMODE_TREE) {
		buf_puts(&walk->path, "/");
		result = compare_trees(walk, old ? &old->id : NULL, new ? &new->id : NULL, err);
	} else {
		result = add_file(walk, old, new, err);
	}
	buf_truncate(&walk->path, parent_len);
	return result;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static int compare_trees(struct walk *walk, const git_oid *old_id, const git_oid *new_id,
			 struct err *err)
{
	AUTO(listing_free) struct listing old = { 0 };
	AUTO(listing_free) struct listing new = { 0 };

	if (++walk->folders > CHANGES_FOLDERS_MAX)
		return too_large(err, CHANGES_FOLDERS_MAX, "folders");
	if (listing_open(walk, old_id, &old, err) < 0 || listing_open(walk, new_id, &new, err) < 0)
		return -1;
	while (old.mode || new.mode) {
		int order = compare_entries(&old, &new);

		if (visit(walk, order <= 0 ? &old : NULL, order >= 0 ? &new : NULL, err) < 0 ||
		    (order <= 0 && listing_next(&old, err) < 0) ||
		    (order >= 0 && listing_next(&new, err) < 0))
			return -1;
	}
	return 0;
}

int changes_by_path(git_repository *repo, const git_oid *old_tree, const git_oid *new_tree,
		    struct change_list *out, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	struct walk walk = { .out = out };
	int result;

	*out = (struct change_list){ 0 };
	if (git_repository_odb(&odb, repo) < 0)
		return err_git(err, "cannot open the draft's objects");
	walk.odb = odb;
	result = compare_trees(&walk, old_tree, new_tree, err);
	buf_free(&walk.path);
	if (result < 0)
		change_list_free(out);
	return result;
}

int changes_between(git_repository *repo, const git_oid *old_tree, const git_oid *new_tree,
		    struct change_list *out, struct err *err)
{
	if (changes_by_path(repo, old_tree, new_tree, out, err) < 0)
		return -1;
	renames_find(repo, out);
	return 0;
}

void change_list_push(struct change_list *list, struct change change)
{
	/* The room doubles whenever the length reaches a power of two. */
	if ((list->len & (list->len - 1)) == 0)
		list->items = xreallocarray(list->items, MAX(2 * list->len, 1), sizeof(change));
	list->items[list->len++] = change;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(change_path(a), change_path(b));
}

void change_list_sort(struct change_list *list)
{
	if (list->len > 1)
		qsort(list->items, list->len, sizeof(*list->items), by_path);
}

void change_list_free(struct change_list *list)
{
	for (size_t i = 0; i < list->len; i++) {
		free(list->items[i].old.path);
		free(list->items[i].new.path);
	}
	free(list->items);
	*list = (struct change_list){ 0 };
}

bool change_is_retyped(const struct change *change)
{
	return change->old.path && change->new.path &&
	       ((change->old.mode ^ change->new.mode) & S_IFMT);
}

bool change_keeps_content(const struct change *change)
{
	return change->old.path && change->new.path && !change_is_retyped(change) &&
	       git_oid_equal(&change->old.id, &change->new.id);
}

bool side_equal(const struct side *a, const struct side *b)
{
	if (!a->path || !b->path)
		return !a->path && !b->path;
	return a->mode == b->mode && git_oid_equal(&a->id, &b->id);
}
