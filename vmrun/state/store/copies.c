#include "vmrun/state/store/copies.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strset.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/store/task_record.h"

#define FIRST_PACK "pack-000000-"

char *copies_root(const char *state_dir)
{
	AUTO_FREE char *real = realpath(state_dir, NULL);
	AUTO_FREE char *root = xasprintf("%s-copies", real ?: state_dir);

	return realpath(root, NULL) ?: take_ptr(&root);
}

static char *state_dir_of(const struct task *task)
{
	AUTO_FREE char *dir = xstrdup(task->dir);

	return xstrdup(dirname(dirname(dir)));
}

static char *copy_around(const char *root, const char *dir)
{
	const char *id = str_after(str_after(dir, root) ?: "", "/" COPIES_COPIES "/");

	return id ? xstrndup(dir, strchrnul(id, '/') - dir) : NULL;
}

char *copies_find(const struct task *task, const char *dir)
{
	AUTO_FREE char *state_dir = task->dir ? state_dir_of(task) : NULL;
	AUTO_FREE char *root = state_dir ? copies_root(state_dir) : NULL;

	return root ? copy_around(root, dir) : NULL;
}

/* Fails if a task cannot be read, since it may use any copy. */
static int list_used(const char *state_dir, const char *root, struct strset *used, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (task_list(state_dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO(task_free) struct task task = { 0 };

		if (task_record_read(state_dir, names.items[i], &task, err) < 0 &&
		    err->code != ENOENT)
			return err_wrap(err, "cannot tell which copies are in use");
		for (size_t j = 0; task.state != TASK_DISCARDED && j < task.shares.len; j++) {
			AUTO_FREE char *copy = copy_around(root, task.shares.items[j].dir);

			if (copy)
				strset_add(used, copy);
		}
	}
	return 0;
}

int copies_try_lock(const char *path, int operation)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat locked, named;

	if (fd < 0 || flock(fd, operation | LOCK_NB) < 0 || fstat(fd, &locked) < 0 ||
	    stat(path, &named) < 0 || locked.st_ino != named.st_ino)
		return -1;
	return take_fd(&fd);
}

/* Moves the folder away first, so that a removal cut short leaves no half of it in use. */
static int remove_at_once(const char *root, const char *dir, struct err *err)
{
	AUTO_FREE char *trash = xasprintf("%s/" COPIES_SCRATCH "/trash-%08x", root, arc4random());

	if (rename(dir, trash) < 0)
		return err_sys(err, "cannot move %s", dir);
	return file_sync_parent(dir, err) < 0 ? -1 : dir_remove(trash, err);
}

/* Returns 1 if the copy went. A launch may have recorded its task since we last looked. */
static int remove_if_unused(const char *state_dir, const char *root, const char *copy,
			    struct err *err)
{
	AUTO(strset_free) struct strset used = { 0 };
	AUTO_FD int lock = copies_try_lock(copy, LOCK_EX);

	if (lock >= 0 && list_used(state_dir, root, &used, err) < 0)
		return -1;
	if (lock < 0 || strset_has(&used, copy))
		return 0;
	return remove_at_once(root, copy, err) < 0 ? -1 : 1;
}

static int list_paths(const char *dir, const char *folder, struct strv *paths, struct err *err)
{
	AUTO_FREE char *whole = xasprintf("%s/%s", dir, folder);
	AUTO(strv_free) struct strv names = { 0 };

	if (dir_list(whole, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++)
		strv_push_owned(paths, xasprintf("%s/%s", whole, names.items[i]));
	return 0;
}

int copies_sweep(const char *state_dir, struct err *err)
{
	AUTO_FREE char *root = copies_root(state_dir);
	AUTO(strset_free) struct strset used = { 0 };
	AUTO(strv_free) struct strv copies = { 0 };
	int removed = 0;

	if (list_paths(root, COPIES_COPIES, &copies, err) < 0 ||
	    (copies.len > 0 && list_used(state_dir, root, &used, err) < 0))
		return -1;
	for (size_t i = 0; i < copies.len; i++) {
		int result = strset_has(&used, copies.items[i])
				     ? 0
				     : remove_if_unused(state_dir, root, copies.items[i], err);

		if (result < 0)
			return -1;
		removed += result;
	}
	return removed > 0 ? copies_trim_cache(state_dir, COPIES_CACHE_BYTES_MAX, err) : 0;
}

int copies_release(const struct task *task, struct err *err)
{
	AUTO_FREE char *copy = task->repo ? copies_find(task, task->repo) : NULL;
	AUTO_FREE char *state_dir = copy ? state_dir_of(task) : NULL;

	return copy ? copies_sweep(state_dir, err) : 0;
}

/* A file, a list or a history that no copy links to. */
struct spare {
	char *path;
	bool is_history;
	uint64_t bytes;
	time_t used_s; /* the kernel dates a file when it gains or loses a link */
};

struct spares {
	struct spare *items;
	size_t len;
};

static void spares_free(struct spares *spares)
{
	for (size_t i = 0; i < spares->len; i++)
		free(spares->items[i].path);
	free(spares->items);
}

static void add_if_spare(struct spares *spares, const char *path, bool is_history)
{
	struct spare spare = { .is_history = is_history };
	AUTO(strv_free) struct strv files = { 0 };
	struct err ignored;
	struct stat st;

	if (is_history)
		list_paths(path, "pack", &files, &ignored);
	else
		strv_push(&files, path);
	for (size_t i = 0; i < files.len; i++) {
		if (lstat(files.items[i], &st) < 0 || st.st_nlink > 1)
			return;
		spare.bytes += MAX((uint64_t)st.st_blocks * S_BLKSIZE, 4 * KIB);
		spare.used_s = MAX(spare.used_s, st.st_ctime);
	}
	spare.path = xstrdup(path);
	ARRAY_PUSH(spares->items, spares->len, spare);
}

static int latest_first(const void *left, const void *right)
{
	const struct spare *a = left, *b = right;

	return (a->used_s < b->used_s) - (a->used_s > b->used_s);
}

static int list_spares(const char *root, struct spares *out, struct err *err)
{
	for (const char *const *folder = ARGV(COPIES_FILES, COPIES_LISTS, COPIES_HISTORIES);
	     *folder; folder++) {
		AUTO(strv_free) struct strv paths = { 0 };

		if (list_paths(root, *folder, &paths, err) < 0)
			return -1;
		for (size_t i = 0; i < paths.len; i++)
			add_if_spare(out, paths.items[i], str_eq(*folder, COPIES_HISTORIES));
	}
	if (out->len > 0)
		qsort(out->items, out->len, sizeof(*out->items), latest_first);
	return 0;
}

/* The next copy then brings all that has happened since the first pack as one. */
static int cut_back_history(const char *history, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(strv_free) struct strv packs = { 0 };

	if (list_paths(history, ".", &names, err) < 0 ||
	    list_paths(history, "pack", &packs, err) < 0)
		return -1;
	if (names.len <= COPIES_HISTORY_CHANGES_MAX)
		return 0;
	for (size_t i = 0; i < names.len; i++)
		if (str_after(strrchr(names.items[i], '/') + 1, HISTORY_WHOLE) &&
		    dir_remove(names.items[i], err) < 0)
			return -1;
	if (dir_sync(history, err) < 0)
		return -1;
	/* From the top down, so that what is left is always whole. */
	for (size_t i = packs.len; i-- > 0;)
		if (!str_after(strrchr(packs.items[i], '/') + 1, FIRST_PACK) &&
		    dir_remove_synced(packs.items[i], err) < 0)
			return -1;
	return 0;
}

/* Removes what killed processes left, and cuts long histories back. */
static int tidy(const char *root, struct err *err)
{
	AUTO(strv_free) struct strv scratch = { 0 };
	AUTO(strv_free) struct strv histories = { 0 };

	if (list_paths(root, COPIES_SCRATCH, &scratch, err) < 0 ||
	    list_paths(root, COPIES_HISTORIES, &histories, err) < 0)
		return -1;
	for (size_t i = 0; i < scratch.len; i++) {
		AUTO_FD int lock = copies_try_lock(scratch.items[i], LOCK_EX);

		if (lock >= 0 && dir_remove(scratch.items[i], err) < 0)
			return -1;
	}
	for (size_t i = 0; i < histories.len; i++)
		if (cut_back_history(histories.items[i], err) < 0)
			return -1;
	return 0;
}

int copies_trim_cache(const char *state_dir, uint64_t keep_bytes, struct err *err)
{
	AUTO_FREE char *root = copies_root(state_dir);
	AUTO_FREE char *path = xasprintf("%s/" COPIES_LOCK, root);
	AUTO(spares_free) struct spares spares = { 0 };
	AUTO_FD int lock = file_exists(path) ? file_lock(path, LOCK_EX, 0, err) : -1;

	if (lock < 0)
		return 0;
	if (tidy(root, err) < 0 || list_spares(root, &spares, err) < 0)
		return -1;
	for (const struct spare *spare = spares.items; spare < spares.items + spares.len; spare++) {
		if (spare->bytes < keep_bytes)
			keep_bytes -= spare->bytes;
		else if ((spare->is_history ? remove_at_once(root, spare->path, err)
					    : dir_remove(spare->path, err)) < 0)
			return -1;
	}
	return 0;
}

uint64_t copies_spare_bytes(const char *state_dir)
{
	AUTO_FREE char *root = copies_root(state_dir);
	AUTO(spares_free) struct spares spares = { 0 };
	uint64_t bytes = 0;
	struct err ignored;

	list_spares(root, &spares, &ignored);
	for (size_t i = 0; i < spares.len; i++)
		bytes += spares.items[i].bytes;
	return bytes;
}
