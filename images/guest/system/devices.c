#include "images/guest/system/devices.h"

#include <errno.h>
#include <linux/major.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/base/alloc.h"

#define DISK_GID 6

/* Opening one of these makes the kernel load its driver. The modes are Debian's. */
static const struct misc_device {
	const char *path;
	unsigned minor;
	mode_t mode;
	gid_t group;
} misc_devices[] = {
	{ "/dev/net/tun", 200, 0666, 0 },
	{ "/dev/cuse", 203, 0600, 0 },
	{ "/dev/fuse", 229, 0666, 0 },
	{ "/dev/btrfs-control", 234, 0660, DISK_GID },
	{ "/dev/autofs", 235, 0644, 0 },
	{ "/dev/mapper/control", 236, 0600, 0 },
	{ "/dev/loop-control", 237, 0660, DISK_GID },
};

static const struct {
	const char *path;
	const char *target;
} links[] = {
	{ "/dev/fd", "/proc/self/fd" },
	{ "/dev/stdin", "/proc/self/fd/0" },
	{ "/dev/stdout", "/proc/self/fd/1" },
	{ "/dev/stderr", "/proc/self/fd/2" },
};

static int create_node(const struct misc_device *device, struct err *err)
{
	if ((mknod(device->path, S_IFCHR, makedev(MISC_MAJOR, device->minor)) < 0 &&
	     errno != EEXIST) ||
	    chmod(device->path, device->mode) < 0 ||
	    (device->group && chown(device->path, 0, device->group) < 0))
		return err_sys(err, "cannot create %s", device->path);
	return 0;
}

int devices_create(struct err *err)
{
	/* A driver that is loaded may have made these. If they are missing, their nodes fail. */
	mkdir("/dev/net", 0755);
	mkdir("/dev/mapper", 0755);
	for (size_t i = 0; i < ARRAY_LEN(misc_devices); i++)
		if (create_node(&misc_devices[i], err) < 0)
			return -1;
	for (size_t i = 0; i < ARRAY_LEN(links); i++)
		if (symlink(links[i].target, links[i].path) < 0)
			return err_sys(err, "cannot create %s", links[i].path);
	return 0;
}
