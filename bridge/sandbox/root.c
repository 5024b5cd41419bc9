#include "bridge/sandbox/root.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/mount.h>
#include <sys/syscall.h>

#include "bridge/sandbox/tree.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"

/* What an entry becomes in the new root: a tree, or else a symlink. */
struct item {
	int tree;
	char *link;
};

/*
 * Everything is gathered while the old root is whole, and placed once it has gone. So no source is
 * ever covered, and no symlink in a target leads outside.
 */
struct items {
	struct item *at;
	size_t count;
};

static void items_free(struct items *items)
{
	for (size_t i = 0; i < items->count; i++) {
		close_fd(&items->at[i].tree);
		free(items->at[i].link);
	}
	free(items->at);
}

static int gather_link(const char *path, struct item *out, struct err *err)
{
	char link[PATH_MAX];
	ssize_t len = readlink(path, link, sizeof(link));

	if (len < 0)
		return err_sys(err, "cannot read the link %s", path);
	out->link = xstrndup(link, len);
	return 0;
}

static int gather(const struct entry *entry, struct item *out, struct err *err)
{
	*out = (struct item){ .tree = -1 };
	if (entry->kind == ENTRY_ALIAS)
		return gather_link(entry->source, out, err);
	if (entry->kind == ENTRY_SCRATCH)
		out->tree = tree_new(err);
	else
		out->tree = tree_copy(entry->source,
				      entry->kind == ENTRY_WRITABLE ? TREE_WRITABLE : 0, err);
	return out->tree < 0 ? -1 : 0;
}

static int place(const struct item *item, const char *target, struct err *err)
{
	if (!item->link)
		return tree_attach(item->tree, target, err);
	if (symlink(item->link, target) < 0)
		return err_sys(err, "cannot create %s", target);
	return 0;
}

static int switch_root(const char *folder, struct err *err)
{
	AUTO_FD int root = folder ? tree_copy(folder, TREE_LIVE, err) : tree_new(err);

	if (root < 0 || tree_attach(root, "/", err) < 0)
		return -1;
	/* Pivoting onto itself stacks the old root on the new one, so it needs no folder there. */
	if (fchdir(root) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
	    umount2(".", MNT_DETACH) < 0 || chdir("/") < 0)
		return err_sys(err, "cannot change the root");
	return 0;
}

int root_build(const struct contents *contents, struct err *err)
{
	AUTO(items_free)
	struct items items = { .at = xcalloc(contents->count + 1, sizeof(*items.at)) };
	struct mount_attr read_only = { .attr_set = MOUNT_ATTR_RDONLY };

	for (size_t i = 0; i < contents->count; i++)
		if (gather(&contents->entries[i], &items.at[items.count++], err) < 0)
			return -1;
	if (switch_root(contents->root, err) < 0)
		return -1;
	for (size_t i = 0; i < contents->count; i++)
		if (place(&items.at[i], contents->entries[i].target, err) < 0)
			return -1;
	if (mount_setattr(AT_FDCWD, "/", 0, &read_only, sizeof(read_only)) < 0)
		return err_sys(err, "cannot make the root read-only");
	return 0;
}
