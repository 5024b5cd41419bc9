/*
 * Checks that need a changed file's neighbours in the tip: embedded bare repositories, and names
 * that differ only in case. Each folder is read once.
 */
#include "common/base/alloc.h"
#include "vmrun/review/triggers/checks.h"
#include "vmrun/review/triggers/treepath.h"

struct listing {
	struct scan *scan;
	git_tree *base;        /* may be NULL */
	struct strset listed;  /* the folders that have been read */
	struct multimap names; /* FOLDER/FOLDED-NAME, once for each spelling */
	struct strset bare;    /* the folders that git would take for a repository */
};

static void listing_free(struct listing *listing)
{
	git_tree_free(listing->base);
	strset_free(&listing->listed);
	multimap_free(&listing->names);
	strset_free(&listing->bare);
}

static char *name_key(const char *folder, const char *name)
{
	AUTO_FREE char *folded = treepath_fold(name);

	return treepath_join(folder, folded);
}

static size_t spellings(const struct listing *listing, const char *folder, const char *name)
{
	AUTO_FREE char *key = name_key(folder, name);

	return multimap_get(&listing->names, key).len;
}

static void list_folder(struct listing *listing, const char *folder)
{
	AUTO(git_tree_entry_free_ptr) git_tree_entry *entry = NULL;
	AUTO(git_tree_free_ptr) git_tree *tree = NULL;

	if (!strset_add(&listing->listed, folder))
		return;
	if ((*folder && git_tree_entry_bypath(&entry, listing->scan->tip, folder) < 0) ||
	    git_tree_lookup(&tree, listing->scan->repo,
			    entry ? git_tree_entry_id(entry) : git_tree_id(listing->scan->tip)) < 0)
		return;
	for (size_t i = 0; i < git_tree_entrycount(tree); i++) {
		AUTO_FREE char *key =
			name_key(folder, git_tree_entry_name(git_tree_entry_byindex(tree, i)));

		multimap_add(&listing->names, key, NULL);
	}
	if (spellings(listing, folder, "HEAD") &&
	    (spellings(listing, folder, "commondir") ||
	     (spellings(listing, folder, "objects") && spellings(listing, folder, "refs"))))
		strset_add(&listing->bare, folder);
}

static bool is_in_base(const struct listing *listing, const char *path)
{
	AUTO(git_tree_entry_free_ptr) git_tree_entry *entry = NULL;

	return listing->base && git_tree_entry_bypath(&entry, listing->base, path) == 0;
}

/* path is the change's own, or a folder above it. */
static void check_level(struct listing *listing, const struct change *change, const char *path)
{
	AUTO_FREE char *folder = treepath_folder(path);

	list_folder(listing, folder);
	if (strset_has(&listing->bare, folder)) {
		AUTO_FREE char *reason =
			xasprintf("%s/ is an embedded bare repository", *folder ? folder : ".");

		scan_flag_check(listing->scan, change, CHECK_BARE_REPOSITORY, reason);
	}
	if (change_is_new_path(change) && spellings(listing, folder, basename(path)) > 1 &&
	    !is_in_base(listing, path)) {
		AUTO_FREE char *reason =
			xasprintf("%s differs only in case from another name", path);

		scan_flag_check(listing->scan, change, CHECK_CASE, reason);
	}
}

void triggers_check_folders(struct scan *scan)
{
	AUTO(listing_free) struct listing listing = { .scan = scan };

	if (git_tree_lookup(&listing.base, scan->repo, &scan->draft->base_tree) < 0)
		listing.base = NULL;
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];
		AUTO_FREE char *path = xstrdup(change->new.path ?: "");

		while (*path) {
			check_level(&listing, change, path);
			*(strrchr(path, '/') ?: path) = '\0';
		}
	}
}
