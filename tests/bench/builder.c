/* A bare guest's init: runs ./compile on its second disk, with the first as the root. */
#include <err.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/bench/bare.h"

static void mount_on(const char *source, const char *dir, const char *type)
{
	mkdir(dir, 0755);
	if (mount(source, dir, type, MS_NOATIME, NULL) < 0)
		err(1, "cannot mount %s", source);
}

int main(void)
{
	pid_t pid;

	if (getpid() != 1)
		errx(1, "this program is only for a guest's first process");
	bare_load_modules();
	mount_on("devtmpfs", "/dev", "devtmpfs");
	mount_on("/dev/vda", "/disk", "ext4");
	mount_on("/dev/vdb", "/disk/mnt", "ext4");
	mount_on("devtmpfs", "/disk/dev", "devtmpfs");
	if (chroot("/disk") < 0 || chdir("/mnt") < 0)
		err(1, "cannot enter the project");
	setenv("PATH", "/usr/bin", 1);
	pid = fork();
	if (pid == 0) {
		execl("./compile", "compile", NULL);
		err(1, "cannot run compile");
	}
	waitpid(pid, NULL, 0);
	return bare_power_off();
}
