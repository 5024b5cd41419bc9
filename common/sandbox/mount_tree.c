#include "common/sandbox/mount_tree.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define COPY_FLAGS (OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE)

/*
 * /proc/self/fd/N may lead into another mount namespace, which the kernel will not copy from. Then
 * the same path in our namespace will do, if it is the same file.
 */
static int copy_by_real_path(const char *source)
{
	AUTO_FREE char *path = realpath(source, NULL);
	AUTO_FD int tree = path ? open_tree(AT_FDCWD, path, COPY_FLAGS) : -1;
	struct stat wanted;
	struct stat found;

	if (tree < 0 || stat(source, &wanted) < 0 || fstat(tree, &found) < 0)
		return -1;
	if (found.st_dev != wanted.st_dev || found.st_ino != wanted.st_ino) {
		errno = ESTALE;
		return -1;
	}
	return take_fd(&tree);
}

int mount_tree_copy(const char *source, bool writable, struct err *err)
{
	struct mount_attr attr = {
		.attr_set = MOUNT_ATTR_NOSUID | (writable ? 0 : MOUNT_ATTR_RDONLY),
		.propagation = MS_PRIVATE,
	};
	AUTO_FD int tree = open_tree(AT_FDCWD, source, COPY_FLAGS);

	if (tree < 0 && errno == EINVAL)
		tree = copy_by_real_path(source);
	if (tree < 0)
		return err_sys(err, "cannot bind %s", source);
	if (mount_setattr(tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &attr, sizeof(attr)) < 0)
		return err_sys(err, "cannot restrict the mount of %s", source);
	return take_fd(&tree);
}

int mount_tree_new(struct err *err)
{
	AUTO_FD int fs = fsopen("tmpfs", FSOPEN_CLOEXEC);
	int tree;

	if (fs < 0 || fsconfig(fs, FSCONFIG_SET_STRING, "mode", "0755", 0) < 0 ||
	    fsconfig(fs, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return err_sys(err, "cannot create a tmpfs");
	tree = fsmount(fs, FSMOUNT_CLOEXEC, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV);
	return tree < 0 ? err_sys(err, "cannot mount a tmpfs") : tree;
}

static int make_mount_point(int tree, const char *target, struct err *err)
{
	AUTO_FREE char *copy = xstrdup(target);
	struct stat st;

	if (fstat(tree, &st) < 0)
		return err_sys(err, "cannot examine the mount for %s", target);
	if (S_ISDIR(st.st_mode))
		return dir_make(target, 0755, err);
	if (dir_make(dirname(copy), 0755, err) < 0)
		return -1;
	return file_write(target, "", 0, 0600, err);
}

int mount_tree_attach(int tree, const char *target, struct err *err)
{
	unsigned flags = MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_SYMLINKS;

	if (!file_exists(target) && make_mount_point(tree, target, err) < 0)
		return -1;
	if (move_mount(tree, "", AT_FDCWD, target, flags) < 0)
		return err_sys(err, "cannot mount on %s", target);
	return 0;
}
