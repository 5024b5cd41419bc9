#include "images/store/stage.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "images/store/layout.h"
#include "images/store/names.h"

/* Longer than another process may take to build the same image. */
#define TURN_TIMEOUT_MS (3 * 60 * 60 * 1000)
#define QUIET_WAIT_MS 1000

/*
 * err->code is EWOULDBLOCK if another process kept the lock, and ENOENT if it removed the folder.
 */
static int lock_folder(const char *dir, int timeout_ms, struct err *err)
{
	AUTO_FD int fd = open(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat locked;
	struct stat named;

	if (fd < 0 || fd_lock(fd, LOCK_EX, timeout_ms) < 0 || fstat(fd, &locked) < 0 ||
	    stat(dir, &named) < 0)
		return err_sys(err, "cannot lock %s", dir);
	if (locked.st_ino != named.st_ino) {
		err_format(err, ENOENT, "%s was replaced", dir);
		return -1;
	}
	return take_fd(&fd);
}

static int await_turn(const char *dir, struct err *err)
{
	int timeout_ms = QUIET_WAIT_MS;

	for (;;) {
		int lock;

		if (dir_make(dir, 0700, err) < 0)
			return -1;
		lock = lock_folder(dir, timeout_ms, err);
		if (lock >= 0)
			return lock;
		if (err->code == EWOULDBLOCK && timeout_ms == QUIET_WAIT_MS) {
			say("waiting for another vmrun that is working on the same image");
			timeout_ms = TURN_TIMEOUT_MS;
		} else if (err->code != ENOENT) {
			return -1;
		}
	}
}

int stage_open(const char *data_dir, const char *key, struct stage *out, struct err *err)
{
	AUTO_FREE char *own = layout_own_suffix();
	AUTO_FREE char *entry = xasprintf(LAYOUT_STAGE "%s%s", key, own);
	AUTO_FREE char *dir = layout_path(data_dir, entry);
	AUTO_FD int lock = -1;

	stage_remove_abandoned(data_dir, false);
	lock = await_turn(dir, err);
	if (lock < 0 || dir_empty(dir, err) < 0)
		return -1;
	*out = (struct stage){ data_dir, take_ptr(&dir), take_fd(&lock) };
	return 0;
}

int stage_publish(const struct stage *stage, const char *file, const char *prefix,
		  const struct manifest *manifest, struct image *out, struct err *err)
{
	AUTO_FREE char *dir = xasprintf("%s/.published", stage->dir);
	AUTO_FREE char *id = NULL;
	AUTO_FD int hold = -1;

	if (dir_make(dir, 0700, err) < 0)
		return -1;
	/* Locked from the start, or a prune could take it for an unused image. */
	hold = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (hold < 0 || flock(hold, LOCK_SH) < 0)
		return err_sys(err, "cannot lock %s", dir);
	if (file && renameat(AT_FDCWD, file, hold, *manifest_files(manifest->kind)) < 0)
		return err_sys(err, "cannot move %s", file);
	id = layout_publish(stage->data_dir, dir, prefix, manifest, err);
	return id ? image_open(stage->data_dir, id, out, err) : -1;
}

int stage_publish_root(const struct stage *stage, const char *root, const char *name,
		       const char *origin, const struct strv *env, const struct image *base,
		       struct image *out, struct err *err)
{
	AUTO(manifest_free)
	struct manifest manifest = {
		.kind = IMAGE_IMPORTED,
		.name = xstrdup(origin),
		.parent = xstrdup(base->id),
	};

	strv_extend(&manifest.env, strv_array(env));
	if (stage_publish(stage, root, "imported-", &manifest, out, err) < 0)
		return -1;
	return names_set(stage->data_dir, name, out->id, err);
}

void stage_close(struct stage *stage)
{
	struct err ignored;

	if (stage->dir) {
		dir_remove(stage->dir, &ignored);
		close(stage->lock);
	}
	free(stage->dir);
	*stage = (struct stage){ 0 };
}

uint64_t stage_remove_abandoned(const char *data_dir, bool dry_run)
{
	AUTO_FREE char *images = layout_path(data_dir, "");
	AUTO_FREE char *own = layout_own_suffix();
	AUTO(strv_free) struct strv entries = { 0 };
	struct err ignored;
	uint64_t bytes = 0;

	dir_list(images, &entries, &ignored);
	for (size_t i = 0; i < entries.len; i++) {
		AUTO_FREE char *dir = layout_path(data_dir, entries.items[i]);
		AUTO_FD int lock = -1;

		if (str_after(entries.items[i], LAYOUT_STAGE) &&
		    str_eq(strchrnul(entries.items[i], '@'), own))
			lock = lock_folder(dir, 0, &ignored);
		if (lock < 0)
			continue;
		bytes += dir_usage(dir);
		if (!dry_run)
			dir_remove(dir, &ignored);
	}
	return bytes;
}
