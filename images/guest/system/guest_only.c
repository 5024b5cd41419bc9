#include "images/guest/system/guest_only.h"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/os/file.h"
#include "common/wire/guest.h"

static bool claimed;

/* A container has a PID 1 too, but not in a root like this one. */
static bool in_initramfs(void)
{
	struct statfs root;

	return statfs("/", &root) == 0 &&
	       (root.f_type == RAMFS_MAGIC || root.f_type == TMPFS_MAGIC) &&
	       file_exists(GUEST_MODULES_DIR) && !file_exists("/proc/self");
}

int guest_only_claim(struct err *err)
{
	claimed = getpid() == 1 && in_initramfs();
	return guest_only_check(err);
}

int guest_only_check(struct err *err)
{
	return claimed ? 0 : err_set(err, "this runs only as the first process of a vmrun guest");
}
