#include "vmrun/review/draft/tree_walk.h"

#include <sys/stat.h>

/* As git reads a mode. git_tree_entry_filemode() takes a symlink of mode 120755 for a file. */
static uint32_t canonical_mode(uint32_t mode)
{
	if (S_ISREG(mode))
		return mode & S_IXUSR ? GIT_FILEMODE_BLOB_EXECUTABLE : GIT_FILEMODE_BLOB;
	if (S_ISLNK(mode))
		return GIT_FILEMODE_LINK;
	return S_ISDIR(mode) ? GIT_FILEMODE_TREE : GIT_FILEMODE_COMMIT;
}

static int open_tree(const struct tree_walk *walk, const git_oid *id, git_tree **out,
		     struct err *err)
{
	if (!git_oid_is_zero(id) && git_tree_lookup(out, walk->repo, id) < 0)
		return err_git(err, "cannot read the folder /%s", buf_str(&walk->path));
	return 0;
}

static struct tree_entry convert(const git_tree_entry *entry)
{
	if (!entry)
		return (struct tree_entry){ 0 };
	return (struct tree_entry){ git_tree_entry_name(entry),
				    canonical_mode(git_tree_entry_filemode_raw(entry)),
				    *git_tree_entry_id(entry) };
}

static int visit(struct tree_walk *walk, const git_tree_entry *a, const git_tree_entry *b,
		 struct err *err)
{
	struct tree_entry old = convert(a), new = convert(b);
	size_t folder_len = walk->path.len;
	int result;

	if (old.mode == new.mode && git_oid_equal(&old.id, &new.id))
		return 0;
	buf_puts(&walk->path, folder_len > 0 ? "/" : "");
	buf_puts(&walk->path, new.name ?: old.name);
	result = walk->visit(walk, &old, &new, err);
	buf_truncate(&walk->path, folder_len);
	return result;
}

int tree_walk(struct tree_walk *walk, git_oid old_tree, git_oid new_tree, struct err *err)
{
	AUTO(git_tree_free_ptr) git_tree *old = NULL;
	AUTO(git_tree_free_ptr) git_tree *new = NULL;

	if (open_tree(walk, &old_tree, &old, err) < 0 || open_tree(walk, &new_tree, &new, err) < 0)
		return -1;
	for (size_t old_at = 0, new_at = 0;;) {
		const git_tree_entry *a = old ? git_tree_entry_byindex(old, old_at) : NULL;
		const git_tree_entry *b = new ? git_tree_entry_byindex(new, new_at) : NULL;
		int order = !a ? 1 : !b ? -1 : git_tree_entry_cmp(a, b);

		if (!a && !b)
			return 0;
		if (visit(walk, order <= 0 ? a : NULL, order >= 0 ? b : NULL, err) < 0)
			return -1;
		old_at += order <= 0;
		new_at += order >= 0;
	}
}
