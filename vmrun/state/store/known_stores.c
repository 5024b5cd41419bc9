#include "vmrun/state/store/known_stores.h"

#include <string.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/digest/digest.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define STORES_DIR "stores"
#define NAME_LEN 16

static int add_link(const char *dir, const char *link, const char *target, struct err *err)
{
	if (dir_make(dir, 0700, err) < 0)
		return -1;
	if (symlink(target, link) < 0 && errno != EEXIST)
		return err_sys(err, "cannot create %s", link);
	return file_sync(dir, err);
}

static char *link_path(const struct places *places)
{
	char name[NAME_LEN + 1];

	digest_hex(places->state, strlen(places->state), name, NAME_LEN);
	return xasprintf("%s/" STORES_DIR "/%s", places->data, name);
}

void known_stores_remove(const struct places *places)
{
	AUTO_FREE char *link = link_path(places);

	unlink(link);
}

int known_stores_add(const struct places *places, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/" STORES_DIR, places->data);
	AUTO_FREE char *link = link_path(places);

	if (access(link, F_OK) == 0)
		return 0;
	if (add_link(dir, link, places->state, err) == 0)
		return 0;
	/* A read-only data folder needs no link: we could not remove an image from it anyway. */
	return err->code == EROFS || err->code == EACCES ? 0 : -1;
}

void known_stores_refresh(const struct places *places)
{
	AUTO_FREE char *tasks = xasprintf("%s/tasks", places->state);
	struct err ignored;

	if (file_exists(tasks) && file_exists(places->data))
		known_stores_add(places, &ignored);
}

/* A dangling link is skipped but kept: its disk may be mounted again. */
static int add_store(const char *path, const char *ours, struct strv *state_dirs, struct err *err)
{
	AUTO_FREE char *dir = realpath(path, NULL);

	if (!dir)
		return errno == ENOENT || errno == ENOTDIR ? 0
							   : err_sys(err, "cannot open %s", path);
	if (!str_eq(dir, ours) && !strv_contains(state_dirs, dir))
		strv_push(state_dirs, dir);
	return 0;
}

int known_stores_list_others(const struct places *places, struct strv *state_dirs, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/" STORES_DIR, places->data);
	AUTO_FREE char *ours = realpath(places->state, NULL);
	AUTO_FREE char *usual = places_default_state();
	AUTO(strv_free) struct strv names = { 0 };

	if (dir_list(dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *link = xasprintf("%s/%s", dir, names.items[i]);

		if (add_store(link, ours ?: "", state_dirs, err) < 0)
			return -1;
	}
	return usual ? add_store(usual, ours ?: "", state_dirs, err) : 0;
}

int known_stores_check_no_order(const struct places *places, struct err *err)
{
	AUTO(strv_free) struct strv stores = { 0 };

	strv_push(&stores, places->state);
	if (known_stores_list_others(places, &stores, err) < 0)
		return -1;
	for (size_t i = 0; i < stores.len; i++) {
		AUTO_FREE char *order = xasprintf("%s/" PLACES_ORDER_FILE, stores.items[i]);

		if (file_exists(order)) {
			err_format(err, EBUSY, "a Slurm job that has yet to start may need it");
			return err_hint(err, "Try again when no task is queued.");
		}
	}
	return 0;
}
