#include "images/guest/clone/update.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "images/guest/clone/git.h"
#include "images/guest/clone/index.h"
#include "images/guest/clone/setup_files.h"

#define ATTRIBUTES_FILE ".gitattributes"

struct updating {
	const struct user *user;
	const char *repo;
	struct strset changed; /* paths that were added, removed or replaced */

	/* Files that both commits have, but that a fresh checkout would write differently. */
	struct strv stale_folders; /* whose attributes changed; each is empty or ends in a slash */
	struct strset stale_lfs;
	struct setup_files setup;
	struct buf rewritten; /* input for checkout-index */
};

/* One of the two indexes, while they are compared. */
struct side {
	struct buf bytes;
	struct index_file file;
	struct index_entry entry;
	bool has_entry;
};

static void updating_free(struct updating *updating)
{
	strset_free(&updating->changed);
	strv_free(&updating->stale_folders);
	strset_free(&updating->stale_lfs);
	setup_files_free(&updating->setup);
	buf_free(&updating->rewritten);
}

static void side_free(struct side *side)
{
	index_file_free(&side->file);
	buf_free(&side->bytes);
}

static void advance(struct side *side)
{
	side->has_entry = index_file_next(&side->file, &side->entry);
}

static int open_side(const char *repo, struct side *side, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/.git/index", repo);

	if (file_read(path, INDEX_FILE_MAX, &side->bytes, err) < 0)
		return -1;
	if (!index_file_start(&side->file, cursor_over(side->bytes.data, side->bytes.len),
			      INDEX_SHA1_BYTES))
		return err_set(err, "%s is not an index of version 2, 3 or 4", path);
	advance(side);
	return 0;
}

static void note_change(struct updating *updating, const char *path)
{
	const char *name = basename(path);

	strset_add(&updating->changed, path);
	if (str_eq(name, ATTRIBUTES_FILE))
		strv_push_owned(&updating->stale_folders, xstrndup(path, name - path));
}

/* Notes the paths that differ, and checks that git wrote those files. Both indexes are sorted. */
static int compare(struct updating *updating, struct side *old, struct side *new, struct err *err)
{
	AUTO_FD int top = open(updating->repo, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (top < 0)
		return err_sys(err, "cannot open %s", updating->repo);
	while (old->has_entry || new->has_entry) {
		int order = old->has_entry && new->has_entry
				    ? strcmp(old->entry.path, new->entry.path)
				    : new->has_entry - old->has_entry;

		if (order < 0) {
			note_change(updating, old->entry.path);
		} else if (order > 0 || old->entry.mode != new->entry.mode ||
			   memcmp(old->entry.id, new->entry.id, INDEX_SHA1_BYTES) != 0) {
			note_change(updating, new->entry.path);
			if (index_verify_entry(&new->entry, &top, err) < 0)
				return -1;
		}
		if (order <= 0)
			advance(old);
		if (order >= 0)
			advance(new);
	}
	return 0;
}

/*
 * Given both commits, git overwrites whatever setup has put in its way. Given one, it needs no
 * object of the old commit, which a partial clone or a moved submodule may lack.
 */
static int switch_files(struct updating *updating, const struct update *update, struct err *err)
{
	const char *const *both =
		ARGV(INDEX_FORM_OPTIONS, "read-tree", "--reset", "-u", update->from, update->to);
	const char *const *one = ARGV(INDEX_FORM_OPTIONS, "read-tree", "-m", "-u", update->to);
	AUTO(side_free) struct side old = { 0 };
	AUTO(side_free) struct side new = { 0 };

	if (open_side(updating->repo, &old, err) < 0 ||
	    (git_run_as(updating->user, updating->repo, both, NULL, err) < 0 &&
	     git_run_as(updating->user, updating->repo, one, NULL, err) < 0) ||
	    open_side(updating->repo, &new, err) < 0 || compare(updating, &old, &new, err) < 0)
		return -1;
	return setup_files_forget(updating->repo, &updating->changed, err);
}

static int list_lfs_files(struct updating *updating, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };

	if (git_run_as(updating->user, updating->repo, ARGV("ls-files", "-z", ":(attr:filter=lfs)"),
		       &io, err) < 0)
		return -1;
	for (size_t at = 0; at < io.out.len; at += strlen(io.out.data + at) + 1)
		strset_add(&updating->stale_lfs, io.out.data + at);
	return 0;
}

static bool is_stale(const struct updating *updating, const char *path)
{
	for (size_t i = 0; i < updating->stale_folders.len; i++)
		if (str_after(path, updating->stale_folders.items[i]))
			return true;
	return strset_has(&updating->stale_lfs, path);
}

/* Git will not write a file again while its stat data matches the index. */
static int remove_if_stale(const struct index_entry *entry, void *context, struct err *err)
{
	struct updating *updating = context;
	AUTO_FREE char *path = NULL;

	if (!S_ISREG(entry->mode) || entry->skip_worktree || !is_stale(updating, entry->path) ||
	    strset_has(&updating->changed, entry->path) ||
	    setup_files_is_untouched(&updating->setup, updating->repo, entry->path))
		return 0;
	path = xasprintf("%s/%s", updating->repo, entry->path);
	buf_append(&updating->rewritten, entry->path, strlen(entry->path) + 1);
	return unlink(path) < 0 && errno != ENOENT ? err_sys(err, "cannot remove %s", path) : 0;
}

static int rewrite_stale_files(struct updating *updating, struct err *err)
{
	AUTO_FREE char *index = xasprintf("%s/.git/index", updating->repo);
	AUTO(capture_free) struct capture io = { 0 };

	setup_files_read(updating->repo, &updating->setup);
	if (index_walk(index, remove_if_stale, updating, err) < 0)
		return -1;
	io.input = updating->rewritten.data;
	io.input_len = updating->rewritten.len;
	return git_run_as(
		updating->user, updating->repo,
		ARGV(INDEX_FORM_OPTIONS, "checkout-index", "--force", "--index", "-z", "--stdin"),
		&io, err);
}

int update_checkout(const struct user *user, const char *repo, const struct update *update,
		    struct err *err)
{
	AUTO(updating_free) struct updating updating = { .user = user, .repo = repo };

	if ((!str_eq(update->from, update->to) && switch_files(&updating, update, err) < 0) ||
	    (update->lfs_differs && list_lfs_files(&updating, err) < 0))
		return -1;
	if (updating.stale_folders.len + updating.stale_lfs.len == 0)
		return 0;
	return rewrite_stale_files(&updating, err);
}
