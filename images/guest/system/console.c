#include "images/guest/system/console.h"

#include <sys/reboot.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "images/guest/system/disk.h"
#include "images/guest/system/quiesce.h"

#define LINE_LEN_MAX 4096

/* The console is our standard input, and gives a line at a time. */
static bool await_poweroff(void)
{
	AUTO(buf_free) struct buf line = { 0 };

	while (fd_read_some(STDIN_FILENO, &line, LINE_LEN_MAX) > 0) {
		if (str_ends_with(buf_str(&line), GUEST_CONSOLE_POWEROFF))
			return true;
		buf_truncate(&line, 0);
	}
	return false;
}

void console_watch(void)
{
	struct err err;

	if (fork() != 0)
		return;
	if (!await_poweroff())
		_exit(1);
	/* A process that waits on a dead share cannot be killed, and is no reason to stop. */
	quiesce(0, &err);
	if (disk_close(&err) < 0)
		say("%s", err.text);
	reboot(RB_AUTOBOOT);
	_exit(1);
}
