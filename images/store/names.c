#include "images/store/names.h"

#include <limits.h>
#include <stdio.h>
#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/store/layout.h"

#define LINK_PREFIX "../"
#define LOCK_TIMEOUT_MS (60 * 1000)

static char *name_path(const char *data_dir, const char *name)
{
	return xasprintf("%s/" LAYOUT_IMAGES "/" LAYOUT_NAMES "/%s", data_dir, name);
}

char *names_get(const char *data_dir, const char *name)
{
	AUTO_FREE char *path = name_path(data_dir, name);
	char target[PATH_MAX] = { 0 };
	const char *id;

	if (!layout_is_id(name) || readlink(path, target, sizeof(target) - 1) < 0)
		return NULL;
	id = str_after(target, LINK_PREFIX);
	return id ? xstrdup(id) : NULL;
}

int names_set(const char *data_dir, const char *name, const char *id, struct err *err)
{
	AUTO_FREE char *dir = layout_path(data_dir, LAYOUT_NAMES);
	AUTO_FREE char *lock_path = name_path(data_dir, ".lock");
	AUTO_FREE char *own = layout_own_suffix();
	AUTO_FREE char *next = xasprintf("%s/.next%s", dir, own);
	AUTO_FREE char *path = name_path(data_dir, name);
	AUTO_FREE char *target = xasprintf(LINK_PREFIX "%s", id);
	AUTO_FREE char *current = names_get(data_dir, name);
	AUTO_FD int lock = -1;

	if (!layout_is_id(name))
		return err_set(err, "'%s' cannot be an image's name", name);
	if (current && str_eq(current, id))
		return 0;
	if (dir_make(dir, 0700, err) < 0)
		return -1;
	lock = file_lock(lock_path, LOCK_EX, LOCK_TIMEOUT_MS, err);
	if (lock < 0 || dir_remove(next, err) < 0)
		return -1;
	if (symlink(target, next) < 0 || rename(next, path) < 0)
		return err_sys(err, "cannot create %s", path);
	return file_sync(dir, err);
}

int names_remove(const char *data_dir, const char *name, struct err *err)
{
	AUTO_FREE char *path = name_path(data_dir, name);

	if (unlink(path) < 0 && errno != ENOENT)
		return err_sys(err, "cannot remove %s", path);
	return 0;
}

int names_list(const char *data_dir, struct strv *names, struct err *err)
{
	return layout_list_in(data_dir, LAYOUT_NAMES, names, err);
}
