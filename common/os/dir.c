#include "common/os/dir.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"

int dir_sync(const char *path, struct err *err)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0 ? errno == ENOENT || errno == ENOTDIR || errno == EACCES
		   : fsync(fd) == 0 || errno == EINVAL || errno == EROFS)
		return 0;
	return err_sys(err, "cannot sync %s", path);
}

static bool is_empty(const char *path)
{
	AUTO_DIR DIR *dir = opendir(path);
	const struct dirent *entry;

	while (dir && (entry = readdir(dir)))
		if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
			return false;
	return true;
}

int dir_make(const char *path, mode_t mode, struct err *err)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *parent = dirname(copy);
	struct stat st;

	if (stat(path, &st) == 0) {
		if (!S_ISDIR(st.st_mode))
			return err_set(err, "%s is not a folder", path);
		/*
		 * If it is still empty, the process that made it may have been killed before its
		 * sync.
		 */
		return is_empty(path) ? dir_sync(parent, err) : 0;
	}
	if (errno == ENOENT && !str_eq(parent, path) && dir_make(parent, mode, err) < 0)
		return -1;
	if (mkdir(path, mode) < 0 && errno != EEXIST)
		return err_sys(err, "cannot create %s", path);
	return dir_sync(parent, err);
}

int dir_list(const char *path, struct strv *names, struct err *err)
{
	AUTO_DIR DIR *dir = opendir(path);
	const struct dirent *entry;

	if (!dir)
		return errno == ENOENT ? 0 : err_sys(err, "cannot open %s", path);
	while (errno = 0, (entry = readdir(dir)))
		if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
			strv_push(names, entry->d_name);
	if (errno != 0)
		return err_sys(err, "cannot list %s", path);
	strv_sort(names);
	return 0;
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

FTS *dir_walk(const char *path, int options)
{
	char *roots[] = { (char *)path, NULL };

	return fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | options, by_name);
}

int dir_remove(const char *path, struct err *err)
{
	AUTO_WALK FTS *tree = dir_walk(path, FTS_XDEV);
	const FTSENT *entry;

	if (!tree)
		return err_sys(err, "cannot remove %s", path);
	while ((entry = fts_read(tree))) {
		if (entry->fts_info == FTS_D) {
			/* Only a folder that we may read and write can be emptied. */
			if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
				chmod(entry->fts_path, S_IRWXU);
			continue;
		}
		if (unlink(entry->fts_path) == 0 ||
		    (errno == EISDIR && rmdir(entry->fts_path) == 0))
			continue;
		if (errno != ENOENT)
			return err_sys(err, "cannot remove %s", entry->fts_path);
	}
	return 0;
}

int dir_remove_synced(const char *path, struct err *err)
{
	AUTO_FREE char *copy = xstrdup(path);

	return dir_remove(path, err) < 0 ? -1 : dir_sync(dirname(copy), err);
}

int dir_sync_tree(const char *top, const char *path, struct err *err)
{
	AUTO_FREE char *whole = xasprintf("%s/%s", top, path);
	AUTO_WALK FTS *tree = NULL;
	const FTSENT *entry;

	for (const char *end = whole + strlen(top); end; end = strchr(end + 1, '/')) {
		AUTO_FREE char *above = xstrndup(whole, end - whole);

		if (dir_sync(above, err) < 0)
			return -1;
	}
	tree = dir_walk(whole, FTS_XDEV);
	if (!tree)
		return err_sys(err, "cannot sync %s", whole);
	while ((entry = fts_read(tree)))
		if ((entry->fts_info == FTS_D || entry->fts_info == FTS_SL) &&
		    dir_sync(entry->fts_path, err) < 0)
			return -1;
	return 0;
}

uint64_t dir_usage(const char *path)
{
	AUTO_WALK FTS *tree = dir_walk(path, FTS_XDEV);
	const FTSENT *entry;
	uint64_t bytes = 0;

	while (tree && (entry = fts_read(tree)))
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_D)
			bytes += (uint64_t)entry->fts_statp->st_blocks * S_BLKSIZE;
	return bytes;
}

int dir_empty(const char *dir, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (dir_list(dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", dir, names.items[i]);

		if (dir_remove(path, err) < 0)
			return -1;
	}
	return 0;
}
