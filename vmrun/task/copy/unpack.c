/* Makes a copy's folders and symlinks, and links its files and packs in from the cache. */
#include <fcntl.h>
#include <sys/stat.h>

#include "bridge/hide/rule_files.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "vmrun/state/store/copies.h"
#include "vmrun/task/copy/receiver.h"

static int link_file(const struct receiver *receiver, const char *key, int dir_fd, const char *name)
{
	AUTO_FREE char *cached = xasprintf("%s/" COPIES_FILES "/%s", receiver->root, key);
	AUTO_FREE char *fresh = NULL;

	if (linkat(AT_FDCWD, cached, dir_fd, name, 0) == 0)
		return 0;
	if (errno != ENOENT)
		return -1;
	/* It changed as it was sent, or else it has gone. */
	fresh = xasprintf("%s/" SCRATCH_FILES "/%s", receiver->scratch, key);
	return linkat(AT_FDCWD, fresh, dir_fd, name, 0) == 0 || errno == ENOENT ? 0 : -1;
}

static int link_packs(const struct receiver *receiver, const char *key, int dir_fd,
		      const char *name)
{
	AUTO_FREE char *packs = xasprintf("%s/" COPIES_HISTORIES "/%s/pack", receiver->root, key);
	AUTO_FD int folder = open_without_symlinks(dir_fd, name, O_PATH | O_DIRECTORY);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (folder < 0 || dir_list(packs, &names, &ignored) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf("%s/%s", packs, names.items[i]);

		if (linkat(AT_FDCWD, path, folder, names.items[i], 0) < 0)
			return -1;
	}
	return 0;
}

/* Returns 0, or -1 with errno set. No path can lead out of top. */
static int make(const struct receiver *receiver, int top, const struct received_entry *entry)
{
	const char *slash = strrchr(entry->path, '/');
	const char *name = slash ? slash + 1 : entry->path;
	AUTO_FREE char *parent = slash ? xstrndup(entry->path, slash - entry->path) : xstrdup(".");
	AUTO_FD int dir_fd = open_without_symlinks(top, parent, O_PATH | O_DIRECTORY);

	if (dir_fd < 0)
		return -1;
	if (entry->kind == ENTRY_FOLDER)
		return mkdirat(dir_fd, name, 0755) < 0 ? -1 : fchmodat(dir_fd, name, 0755, 0);
	if (entry->kind == ENTRY_SYMLINK)
		return symlinkat(entry->value, dir_fd, name);
	if (entry->kind == ENTRY_FILE && is_copy_key(entry->value))
		return link_file(receiver, entry->value, dir_fd, name);
	if (entry->kind == ENTRY_PACKS && is_copy_key(entry->value))
		return link_packs(receiver, entry->value, dir_fd, name);
	errno = EINVAL;
	return -1;
}

int receiver_unpack(const struct receiver *receiver, const char *dir, struct err *err)
{
	struct cursor entries = cursor_over(receiver->entries.data, receiver->entries.len);
	AUTO_FD int top = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (top < 0)
		return err_sys(err, "cannot open %s", dir);
	for (struct received_entry entry; receiver_next_entry(&entries, &entry);)
		if (make(receiver, top, &entry) < 0)
			return err_sys(err, "cannot create %s", entry.path);
	return 0;
}
