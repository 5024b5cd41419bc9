#include "images/guest/system/modules.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/wire/guest.h"

static int load(const char *path, struct err *err)
{
	AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return err_sys(err, "cannot open %s", path);
	/* ENODEV is from a driver for a CPU feature that this machine lacks. */
	if (syscall(SYS_finit_module, fd, "", 0) < 0 && errno != EEXIST && errno != ENODEV)
		return err_sys(err, "cannot load the kernel module %s", basename(path));
	return 0;
}

int modules_load_early(struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (dir_list(GUEST_MODULES_DIR, &names, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *path = xasprintf(GUEST_MODULES_DIR "/%s", names.items[i]);

		if (load(path, err) < 0)
			return -1;
		/* The initramfs stays in memory for good. */
		unlink(path);
	}
	return 0;
}

int modules_load_balloon(struct err *err)
{
	AUTO_FREE char *path = NULL;
	struct utsname kernel;

	uname(&kernel);
	path = xasprintf("/lib/modules/%s/kernel/drivers/virtio/virtio_balloon.ko", kernel.release);
	return load(path, err);
}
