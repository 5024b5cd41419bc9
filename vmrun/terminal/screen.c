#include "vmrun/terminal/screen.h"

#include <poll.h>

#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"

#define RESTORE_TIMEOUT_MS 2000
/* CAN abandons a sequence. Some terminals end a string only at ST. */
#define ABANDON_SEQUENCE "\x18" VT_ST

void screen_init(struct screen *screen)
{
	*screen = (struct screen){ .fd = -1 };
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		screen->is_terminal[fd] = isatty(fd);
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
	screen_init(screen);
}
