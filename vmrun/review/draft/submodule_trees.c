/* Trees, made in memory, that have a submodule's files in place of its pointer. */
#include <git2/sys/mempack.h>
#include <limits.h>

#include "common/base/alloc.h"
#include "vmrun/review/draft/draft.h"

int trees_keep_in_memory(git_repository *repo, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	git_odb_backend *memory;

	if (git_repository_odb(&odb, repo) < 0 || git_mempack_new(&memory) < 0 ||
	    git_odb_add_backend(odb, memory, INT_MAX) < 0)
		return err_git(err, "cannot keep objects in memory");
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): one call for each folder of a path of the user's */
int tree_put(git_repository *repo, git_oid *tree, const char *path, const git_oid *id,
	     git_filemode_t mode, struct err *err)
{
	AUTO(git_treebuilder_free_ptr) git_treebuilder *builder = NULL;
	AUTO(git_tree_free_ptr) git_tree *old = NULL;
	const char *slash = strchrnul(path, '/');
	AUTO_FREE char *name = xstrndup(path, slash - path);
	const git_tree_entry *entry;
	git_oid folder;

	if ((!git_oid_is_zero(tree) && git_tree_lookup(&old, repo, tree) < 0) ||
	    git_treebuilder_new(&builder, repo, old) < 0)
		return err_git(err, "cannot read the folder of a submodule");
	entry = git_treebuilder_get(builder, name);
	folder = entry ? *git_tree_entry_id(entry) : (git_oid){ 0 };
	if (*slash && tree_put(repo, &folder, slash + 1, id, mode, err) < 0)
		return -1;
	if (git_treebuilder_insert(NULL, builder, name, *slash ? &folder : id,
				   *slash ? GIT_FILEMODE_TREE : mode) < 0 ||
	    git_treebuilder_write(tree, builder) < 0)
		return err_git(err, "cannot write the folder of a submodule");
	return 0;
}

static int open_one(struct draft *draft, const char *path, const git_oid *base, const git_oid *tip,
		    struct err *err)
{
	if (tree_put(draft->clone, &draft->base_tree, path, base, GIT_FILEMODE_TREE, err) < 0)
		return -1;
	return tree_put(draft->clone, &draft->tip_tree, path, tip, GIT_FILEMODE_TREE, err);
}

int submodules_open(struct draft *draft, struct err *err)
{
	if (draft->submodules.len > 0 && trees_keep_in_memory(draft->clone, err) < 0)
		return -1;
	for (size_t i = 0; i < draft->submodules.len; i++) {
		const struct submodule *sub = &draft->submodules.items[i];

		if (sub->state == SUBMODULE_OPEN &&
		    open_one(draft, sub->path, &sub->base_tree, &sub->tip_tree, err) < 0)
			return -1;
	}
	return 0;
}

static bool points_at_base(git_repository *repo, const git_oid *root, const struct submodule *sub)
{
	AUTO(git_tree_entry_free_ptr) git_tree_entry *entry = NULL;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;

	return git_tree_lookup(&tree, repo, root) == 0 &&
	       git_tree_entry_bypath(&entry, tree, sub->path) == 0 &&
	       git_tree_entry_filemode(entry) == GIT_FILEMODE_COMMIT &&
	       git_oid_streq(git_tree_entry_id(entry), sub->base) == 0;
}

int submodules_open_restored(struct draft *draft, const struct draft *earlier, struct err *err)
{
	for (size_t i = 0; i < earlier->submodules.len; i++) {
		const struct submodule *sub = &earlier->submodules.items[i];

		if (sub->state == SUBMODULE_OPEN &&
		    points_at_base(draft->clone, &draft->base_tree, sub) &&
		    points_at_base(draft->clone, &draft->tip_tree, sub) &&
		    open_one(draft, sub->path, &sub->base_tree, &sub->base_tree, err) < 0)
			return -1;
	}
	return 0;
}

int submodules_changes(const struct draft *draft, struct change_list *out, struct err *err)
{
	const struct submodule_list *list = &draft->submodules;
	struct change_list found = { 0 };

	if (changes_between(draft->clone, &draft->base_tree, &draft->tip_tree, &found, err) < 0)
		return -1;
	*out = (struct change_list){ 0 };
	for (size_t i = 0; i < found.len; i++) {
		struct change change = found.items[i];

		if (change_is_rename(&change) && submodules_owner(list, change.old.path) !=
							 submodules_owner(list, change.new.path)) {
			change_list_push(out, (struct change){ .old = change.old });
			change.old = (struct side){ 0 };
		}
		change_list_push(out, change);
	}
	free(found.items);
	change_list_sort(out);
	return 0;
}
