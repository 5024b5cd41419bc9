#include "images/guest/save/crashed_disk.h"

#include <sys/mount.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "images/guest/layout.h"

int crashed_disk_mount(struct err *err)
{
	if (mkdir(CRASHED_ROOT_DIR, 0755) < 0)
		return err_sys(err, "cannot create " CRASHED_ROOT_DIR);
	/* Writable, since the kernel has a journal to replay and we have repositories to repair. */
	if (mount(CRASHED_DEVICE, CRASHED_ROOT_DIR, "ext4",
		  MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_NOATIME,
		  "noinit_itable,errors=continue") < 0)
		return err_sys(err, "cannot mount the task's disk");
	if (!file_exists(CRASHED_ROOT_DIR GUEST_HOME))
		return err_set(err, "the task's disk has no " GUEST_HOME);
	/* Repositories name one another by these paths. */
	for (const char *const *dir = ARGV(GUEST_HOME, DISK_TEMP_DIRS); *dir; dir++) {
		AUTO_FREE char *source = xasprintf(CRASHED_ROOT_DIR "%s", *dir);
		struct stat st;

		if (lstat(source, &st) < 0 || !S_ISDIR(st.st_mode))
			continue;
		mkdir(*dir, 0755);
		if (mount(source, *dir, NULL, MS_BIND, NULL) < 0)
			return err_sys(err, "cannot mount the task's %s", *dir);
	}
	return 0;
}
