#include "cloud-init/guest/save/rescue.h"

#include <sys/mount.h>
#include <sys/stat.h>

#include "cloud-init/guest/layout.h"
#include "common/base/cleanup.h"
#include "common/os/file.h"

int rescue_mount(struct err *err)
{
	if (mkdir(CRASHED_ROOT_DIR, 0755) < 0)
		return err_sys(err, "cannot create " CRASHED_ROOT_DIR);
	/* Writable, since the kernel has a journal to replay and we have repositories to repair. */
	if (mount(CRASHED_DEVICE, CRASHED_ROOT_DIR, "ext4",
		  MS_NOSUID | MS_NODEV | MS_NOEXEC | MS_NOATIME,
		  "noinit_itable,errors=continue") < 0)
		return err_sys(err, "cannot mount the task's disk");
	if (!file_exists(CRASHED_ROOT_DIR GUEST_REPO))
		return err_set(err, "the task's disk has no " GUEST_REPO);
	/* All of the home, for the user's own list of ignored files. */
	if (mount(CRASHED_ROOT_DIR GUEST_HOME, GUEST_HOME, NULL, MS_BIND, NULL) < 0)
		return err_sys(err, "cannot mount the task's home folder");
	return 0;
}
