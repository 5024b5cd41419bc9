#include "common/sandbox/root.h"

#include <fcntl.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/sandbox/mount_tree.h"

/*
 * The detached mount tree of each entry, or -1 if it needs none. All are opened while the old root
 * is still there, and attached once it has gone. So no mount hides a later source, and no symlink
 * in a target leads outside.
 */
struct trees {
	int *at;
	size_t count;
};

static void trees_free(struct trees *trees)
{
	for (size_t i = 0; i < trees->count; i++)
		close_fd(&trees->at[i]);
	free(trees->at);
}

static int open_source(const struct entry *entry, int *tree, struct err *err)
{
	*tree = -1;
	if (entry->kind == ENTRY_SYMLINK || entry->kind == ENTRY_FOLDER)
		return 0;
	if (entry->kind == ENTRY_SCRATCH)
		*tree = mount_tree_new(err);
	else
		*tree = mount_tree_copy(entry->source, entry->kind == ENTRY_WRITABLE, err);
	return *tree < 0 ? -1 : 0;
}

static int attach_entry(const struct entry *entry, int tree, struct err *err)
{
	if (entry->kind == ENTRY_FOLDER)
		return dir_make(entry->target, 0755, err);
	if (entry->kind != ENTRY_SYMLINK)
		return mount_tree_attach(tree, entry->target, err);
	if (symlink(entry->source, entry->target) < 0)
		return err_sys(err, "cannot create %s", entry->target);
	return 0;
}

static int mount_empty_root(struct err *err)
{
	AUTO_FD int root = mount_tree_new(err);

	return root < 0 || mount_tree_attach(root, "/", err) < 0 ? -1 : take_fd(&root);
}

/*
 * Mounts that come and go beneath folder do so in the result too. It takes one call, because a
 * detached copy would miss whatever is mounted before the copy is attached.
 */
static int mount_live_root(const char *folder, struct err *err)
{
	struct mount_attr attr = {
		.attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY,
		.propagation = MS_SLAVE,
	};
	AUTO_FD int root = -1;

	if (mount(folder, folder, NULL, MS_BIND | MS_REC, NULL) == 0)
		root = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root < 0 ||
	    mount_setattr(root, "", AT_EMPTY_PATH | AT_RECURSIVE, &attr, sizeof(attr)) < 0)
		return err_sys(err, "cannot bind %s", folder);
	return take_fd(&root);
}

static int switch_root(const char *folder, struct err *err)
{
	AUTO_FD int root = folder ? mount_live_root(folder, err) : mount_empty_root(err);

	if (root < 0)
		return -1;
	/* Pivoting onto itself stacks the old root on the new one, so it needs no folder there. */
	if (fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
		return err_sys(err, "cannot change the root");
	return 0;
}

int root_build(const struct contents *contents, struct err *err)
{
	AUTO(trees_free)
	struct trees trees = { .at = xcalloc(contents->count + 1, sizeof(*trees.at)) };
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

	for (size_t i = 0; i < contents->count; i++)
		if (open_source(&contents->entries[i], &trees.at[trees.count++], err) < 0)
			return -1;
	if (switch_root(contents->root, err) < 0)
		return -1;
	for (size_t i = 0; i < contents->count; i++)
		if (attach_entry(&contents->entries[i], trees.at[i], err) < 0)
			return -1;
	if (mount_setattr(AT_FDCWD, "/", 0, &read_only, sizeof(read_only)) < 0)
		return err_sys(err, "cannot make the root read-only");
	return 0;
}
