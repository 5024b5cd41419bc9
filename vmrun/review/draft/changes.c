#include "vmrun/review/draft/changes.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/draft/renames.h"
#include "vmrun/review/draft/tree_walk.h"

/* The changes found so far, and how much of each limit they took. */
struct collector {
	git_odb *objects;
	struct change_list *out;
	size_t folders;
	size_t tree_bytes;
	size_t path_bytes;
};

static int too_large(struct err *err, int limit, const char *what)
{
	err_set(err, "the draft is too large: its changes take more than %d %s", limit, what);
	return err_hint(err, "Remove generated files from it in the VM, and try again.");
}

/* Goes by the object's header, so that a huge tree is refused before it is read. */
static size_t tree_size(git_odb *objects, const git_oid *id)
{
	git_object_t type;
	size_t size;

	if (git_oid_is_zero(id) || git_odb_read_header(&size, &type, objects, id) < 0)
		return 0;
	return MIN(size, CHANGES_TREE_BYTES_MAX + 1);
}

static int enter_folder(struct tree_walk *walk, git_oid old, git_oid new, struct err *err)
{
	struct collector *collector = walk->context;

	if (++collector->folders > CHANGES_FOLDERS_MAX)
		return too_large(err, CHANGES_FOLDERS_MAX, "folders");
	collector->tree_bytes +=
		tree_size(collector->objects, &old) + tree_size(collector->objects, &new);
	if (collector->tree_bytes > CHANGES_TREE_BYTES_MAX)
		return too_large(err, CHANGES_TREE_BYTES_MAX, "bytes of folder listings");
	return tree_walk(walk, old, new, err);
}

static struct side side_of(const struct tree_walk *walk, const struct tree_entry *entry)
{
	if (!entry->name)
		return (struct side){ 0 };
	return (struct side){ xstrdup(buf_str(&walk->path)), entry->id, entry->mode };
}

/* The limit on a path's length bounds the recursion. */
static int collect(struct tree_walk *walk, const struct tree_entry *old,
		   const struct tree_entry *new, struct err *err)
{
	struct collector *collector = walk->context;

	if (walk->path.len > CHANGES_PATH_MAX)
		return too_large(err, CHANGES_PATH_MAX, "bytes in one path");
	if ((new->mode ?: old->mode) == GIT_FILEMODE_TREE)
		return enter_folder(walk, old->id, new->id, err);
	collector->path_bytes += walk->path.len;
	if (collector->out->len == CHANGES_FILES_MAX)
		return too_large(err, CHANGES_FILES_MAX, "files");
	if (collector->path_bytes > CHANGES_PATH_BYTES_MAX)
		return too_large(err, CHANGES_PATH_BYTES_MAX, "bytes of paths");
	change_list_push(collector->out, (struct change){ side_of(walk, old), side_of(walk, new) });
	return 0;
}

int changes_by_path(git_repository *repo, const git_oid *old_tree, const git_oid *new_tree,
		    struct change_list *out, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	struct collector collector = { .out = out };
	struct tree_walk walk = { repo, collect, .context = &collector };
	int result;

	*out = (struct change_list){ 0 };
	if (git_repository_odb(&odb, repo) < 0)
		return err_git(err, "cannot open the draft's objects");
	collector.objects = odb;
	result = enter_folder(&walk, *old_tree, *new_tree, err);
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
	ARRAY_PUSH(list->items, list->len, change);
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

bool change_is_rename(const struct change *change)
{
	return change->old.path && change_is_new_path(change);
}

bool change_is_new_path(const struct change *change)
{
	return change->new.path &&
	       !(change->old.path && str_eq(change->old.path, change->new.path));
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
