#include "vmrun/terminal/screen.h"

#include <poll.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"

#define RESTORE_TIMEOUT_MS 2000
/* CAN abandons a sequence. Some terminals end a string only at ST. */
#define ABANDON_SEQUENCE "\x18" VT_ST

/*
 * Goes by the locale's name, since it need not be installed. One that names no encoding, such as
 * "C", is usually a container's or a service's, and says nothing about the terminal.
 */
static bool locale_rules_out_utf8(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_LEN(variables); i++) {
		const char *name = getenv(variables[i]);

		if (name && *name)
			return strchr(name, '.') && !strcasestr(name, ".utf-8") &&
			       !strcasestr(name, ".utf8");
	}
	return false;
}

void screen_init(struct screen *screen, bool interactive)
{
	*screen = (struct screen){ .fd = -1 };
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		screen->is_terminal[fd] = isatty(fd);
		screen->filters[fd].allowed.ascii_only = locale_rules_out_utf8();
	}
	/* All that a guest's terminal shows comes as standard output. */
	screen->filters[STDOUT_FILENO].allowed.interactive = interactive;
}

void screen_filter(struct screen *screen, int fd, struct buf *bytes)
{
	struct buf safe = { 0 };

	if (!screen->is_terminal[fd])
		return;
	filter_feed(&screen->filters[fd], bytes->data, bytes->len, &safe);
	buf_free(bytes);
	*bytes = safe;
}

void screen_note(struct screen *screen, int fd, const void *data, size_t len)
{
	if (!screen->is_terminal[fd])
		return;
	screen->fd = fd;
	modes_feed(&screen->modes, &screen->parser, data, len);
}

void screen_restore(struct screen *screen, bool end_line)
{
	AUTO(buf_free) struct buf undo = { 0 };

	if (screen->parser.state != VT_IN_TEXT)
		buf_puts(&undo, ABANDON_SEQUENCE);
	modes_write_reset(&screen->modes, &undo);
	if (end_line && screen->modes.mid_line)
		buf_puts(&undo, "\r\n");
	if (undo.len > 0 &&
	    clock_wait_fd(screen->fd, POLLOUT, clock_deadline(RESTORE_TIMEOUT_MS)) == 0)
		fd_write_all(screen->fd, undo.data, undo.len);
}
