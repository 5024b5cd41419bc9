#include "vmrun/vm/host/storage.h"

#include <libgen.h>
#include <linux/magic.h>
#include <stdint.h>
#include <sys/vfs.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"

static const struct {
	uint32_t magic;
	const char *name;
} remote[] = {
	{ NFS_SUPER_MAGIC, "NFS" }, { CIFS_SUPER_MAGIC, "SMB" }, { SMB2_SUPER_MAGIC, "SMB" },
	{ AFS_SUPER_MAGIC, "AFS" }, { AFS_FS_MAGIC, "AFS" },     { CEPH_SUPER_MAGIC, "CephFS" },
	{ V9FS_MAGIC, "9P" },
};

char *storage_nearest(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	char *dir = copy;

	while (!file_exists(dir))
		dir = dirname(dir);
	return xstrdup(dir);
}

int storage_check_local(const char *path, const char *variable, struct err *err)
{
	AUTO_FREE char *dir = storage_nearest(path);
	struct statfs fs;

	if (statfs(dir, &fs) < 0)
		return err_sys(err, "cannot use %s", dir);
	for (size_t i = 0; i < ARRAY_LEN(remote); i++) {
		if ((uint32_t)fs.f_type != remote[i].magic)
			continue;
		err_set(err, "%s is on %s, where vmrun cannot keep tasks or images safely", path,
			remote[i].name);
		return err_hint(err, "Set %s to a folder on a local disk.", variable);
	}
	return 0;
}
