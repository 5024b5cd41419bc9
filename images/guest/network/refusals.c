#include "images/guest/network/refusals.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "images/guest/layout.h"

#define REFUSALS_BYTES_MAX (64 << 10)
#define REASON_MAX 1024

void refusals_note(const char *format, ...)
{
	AUTO_FD int fd = open(REFUSALS_PATH, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	char reason[REASON_MAX];
	struct stat st;
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	if (fd >= 0 && fstat(fd, &st) == 0 &&
	    (st.st_size < REFUSALS_BYTES_MAX || ftruncate(fd, 0) == 0))
		dprintf(fd, "vmrun: %s\n", reason);
}

void refusals_note_reply(const char *reply)
{
	int reason = 0;

	sscanf(reply, "HTTP/1.1 %*3[0-9] vmrun: %n", &reason);
	if (reason > 0)
		refusals_note("%.*s", (int)strcspn(reply + reason, "\r\n"), reply + reason);
}
