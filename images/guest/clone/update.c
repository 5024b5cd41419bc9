/*
 * `git read-tree` with both commits would do most of this. But it copies every entry and hashes
 * every tree again, which takes seconds for a large index.
 */
#include "images/guest/clone/update.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/wire/git.h"
#include "images/guest/clone/git.h"
#include "images/guest/clone/gitdir.h"
#include "images/guest/clone/index.h"
#include "images/guest/clone/setup_files.h"

#define ATTRIBUTES_FILE ".gitattributes"
/* The whole disk is flushed once the clone is made. */
#define WRITE_OPTIONS INDEX_FORM_OPTIONS, "-c", "core.fsync=none"

struct updating {
	const struct user *user;
	char *top;             /* with no symlink in it */
	struct strset changed; /* paths that were added, removed or replaced */

	/* Files that both commits have, but that a fresh checkout would write differently. */
	struct strv stale_folders; /* whose attributes changed; each is empty or ends in a slash */
	struct strset stale_lfs;
	struct setup_files setup;

	struct buf entries; /* input for update-index */
	struct buf written; /* input for checkout-index */
};

static void updating_free(struct updating *updating)
{
	free(updating->top);
	strset_free(&updating->changed);
	strv_free(&updating->stale_folders);
	strset_free(&updating->stale_lfs);
	setup_files_free(&updating->setup);
	buf_free(&updating->entries);
	buf_free(&updating->written);
}

static int feed(const struct updating *updating, const char *const *args, const struct buf *input,
		struct err *err)
{
	AUTO(capture_free) struct capture io = { .input = input->data, .input_len = input->len };

	return input->len > 0 ? git_run_as(updating->user, updating->top, args, &io, err) : 0;
}

/*
 * Also removes the folders that are then empty. Like git, it leaves a folder that has files in it,
 * such as a submodule's, and follows no symlink that setup has put in the place of a folder.
 */
static int remove_file(const struct updating *updating, const char *path, struct err *err)
{
	AUTO_FREE char *full = xasprintf("%s/%s", updating->top, path);
	AUTO_FREE char *dir = xstrndup(full, strrchr(full, '/') - full);
	AUTO_FREE char *real = realpath(dir, NULL);

	if (!real || !str_eq(real, dir))
		return 0;
	if (remove(full) < 0 && errno != ENOENT && errno != ENOTEMPTY && errno != ENOTDIR)
		return err_sys(err, "cannot remove %s", full);
	while (strlen(dir) > strlen(updating->top) && rmdir(dir) == 0)
		*strrchr(dir, '/') = '\0';
	return 0;
}

/* change is ":MODE MODE ID ID STATUS", the commit's side first. A mode of 0 removes an entry. */
static int note_change(struct updating *updating, const char *change, const char *path,
		       struct err *err)
{
	const char *name = basename(path);
	char id[OID_HEX_LEN + 1];
	char mode[sizeof("100644")];

	if (sscanf(change, ":%6s %*s %40s", mode, id) != 2)
		return err_set(err, "git diff-index printed '%s'", change);
	buf_printf(&updating->entries, "%s %s\t%s%c", mode, id, path, '\0');
	strset_add(&updating->changed, path);
	if (str_eq(name, ATTRIBUTES_FILE))
		strv_push_owned(&updating->stale_folders, xstrndup(path, name - path));
	return remove_file(updating, path, err);
}

/* Gives the index the commit's entries, and removes the old files. */
static int switch_index(struct updating *updating, const char *commit, struct err *err)
{
	AUTO_FREE char *patterns = gitdir_path(updating->top, "info/sparse-checkout");
	AUTO(strv_free) struct strv diff = { 0 };

	if (git_list_as(
		    updating->user, updating->top,
		    ARGV("diff-index", "--cached", "-z", "--ignore-submodules=none", commit, "--"),
		    &diff, err) < 0)
		return -1;
	for (size_t i = 0; i + 1 < diff.len; i += 2)
		if (note_change(updating, diff.items[i], diff.items[i + 1], err) < 0)
			return -1;
	if (feed(updating, ARGV(WRITE_OPTIONS, "update-index", "-z", "--index-info"),
		 &updating->entries, err) < 0)
		return -1;
	/* This marks the new entries that are outside a sparse checkout. */
	if (file_exists(patterns) &&
	    git_run_as(updating->user, updating->top,
		       ARGV(WRITE_OPTIONS, "read-tree", "-m", "-u", commit), NULL, err) < 0)
		return -1;
	return setup_files_forget(updating->top, &updating->changed, err);
}

static int find_lfs_files(struct updating *updating, struct err *err)
{
	AUTO(strv_free) struct strv paths = { 0 };

	if (git_list_as(updating->user, updating->top, ARGV("ls-files", "-z", ":(attr:filter=lfs)"),
			&paths, err) < 0)
		return -1;
	for (size_t i = 0; i < paths.len; i++)
		strset_add(&updating->stale_lfs, paths.items[i]);
	return 0;
}

static bool is_stale(const struct updating *updating, const struct index_entry *entry)
{
	bool stale = strset_has(&updating->stale_lfs, entry->path);

	for (size_t i = 0; !stale && i < updating->stale_folders.len; i++)
		stale = str_after(entry->path, updating->stale_folders.items[i]);
	return stale && S_ISREG(entry->mode) &&
	       !setup_files_is_untouched(&updating->setup, updating->top, entry->path);
}

static int choose_file(const struct index_entry *entry, void *context, struct err *err)
{
	struct updating *updating = context;
	bool is_new = strset_has(&updating->changed, entry->path);

	if (entry->skip_worktree || (!is_new && !is_stale(updating, entry)))
		return 0;
	buf_append(&updating->written, entry->path, strlen(entry->path) + 1);
	/* Git will not write a file again while its stat data matches the index. */
	return is_new ? 0 : remove_file(updating, entry->path, err);
}

static int write_files(struct updating *updating, struct err *err)
{
	AUTO_FREE char *index = gitdir_path(updating->top, "index");

	setup_files_read(updating->top, &updating->setup);
	if (index_walk(index, choose_file, updating, err) < 0)
		return -1;
	return feed(updating,
		    ARGV(WRITE_OPTIONS, "checkout-index", "--force", "--index", "-z", "--stdin"),
		    &updating->written, err);
}

int update_checkout(const struct user *user, const char *repo, const struct update *update,
		    struct err *err)
{
	AUTO(updating_free)
	struct updating updating = { .user = user, .top = realpath(repo, NULL) };

	if (!updating.top)
		return err_sys(err, "cannot find %s", repo);
	if ((update->commit && switch_index(&updating, update->commit, err) < 0) ||
	    (update->lfs_differs && find_lfs_files(&updating, err) < 0))
		return -1;
	return updating.changed.len + updating.stale_lfs.len > 0 ? write_files(&updating, err) : 0;
}
