#include "tests/bench/bare.h"

#include <err.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/reboot.h>
#include <sys/syscall.h>
#include <termios.h>
#include <unistd.h>

/* One that this CPU cannot use fails, and one that was needed shows when the mount does. */
void bare_load_modules(void)
{
	glob_t modules;

	if (glob("/modules/*", 0, NULL, &modules) != 0)
		errx(1, "the initramfs has no modules");
	for (size_t i = 0; i < modules.gl_pathc; i++) {
		int fd = open(modules.gl_pathv[i], O_RDONLY | O_CLOEXEC);

		if (fd < 0)
			err(1, "cannot open %s", modules.gl_pathv[i]);
		syscall(SYS_finit_module, fd, "", 0);
		close(fd);
	}
	globfree(&modules);
}

int bare_power_off(void)
{
	tcdrain(STDOUT_FILENO);
	return reboot(RB_POWER_OFF);
}
