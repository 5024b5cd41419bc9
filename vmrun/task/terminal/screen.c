#include "vmrun/task/terminal/screen.h"

#include <poll.h>
#include <stdlib.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"

#define RESTORE_TIMEOUT_MS 2000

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

void screen_init(struct screen *screen, enum screen_use use)
{
	*screen = (struct screen){
		.interpreter = { .interactive = use == SCREEN_INTERACTIVE,
				 .ascii_only = locale_rules_out_utf8() },
		.fd = -1,
		.unnoted.type = TERMINAL_NOTE,
	};
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		screen->is_filtered[fd] =
			use == SCREEN_ANYWHERE || (use != SCREEN_RAW && isatty(fd));
}

int screen_filter(struct screen *screen, int fd, struct buf *bytes, struct err *err)
{
	uint32_t type = fd == STDERR_FILENO ? TERMINAL_FILTER_STDERR : TERMINAL_FILTER_STDOUT;
	AUTO(buf_free) struct buf raw = { 0 };

	if (!screen->is_filtered[fd])
		return 0;
	raw = *bytes;
	*bytes = (struct buf){ 0 };
	for (size_t at = 0; at < raw.len; at += TERMINAL_FILTER_MAX) {
		struct buf piece = { .data = raw.data + at,
				     .len = MIN(raw.len - at, TERMINAL_FILTER_MAX) };

		if (interpreter_ask(&screen->interpreter, &(struct msg){ type, piece }, bytes,
				    err) < 0)
			return -1;
	}
	return 0;
}

/* A failure shows at the next screen_filter(). */
static void send_notes(struct screen *screen)
{
	struct err ignored;

	interpreter_ask(&screen->interpreter, &screen->unnoted, NULL, &ignored);
	buf_truncate(&screen->unnoted.body, 0);
}

void screen_note(struct screen *screen, int fd, const void *data, size_t len)
{
	if (!screen->is_filtered[fd] || len == 0)
		return;
	screen->fd = fd;
	buf_append(&screen->unnoted.body, data, len);
	if (screen->unnoted.body.len >= TERMINAL_FILTER_MAX)
		send_notes(screen);
}

static void undo_modes(struct screen *screen, bool end_line)
{
	AUTO(msg_free) struct msg request = { .type = TERMINAL_UNDO };
	AUTO(buf_free) struct buf undo = { 0 };
	struct err ignored;

	send_notes(screen);
	msg_add_u64(&request, "end_line", end_line);
	interpreter_ask(&screen->interpreter, &request, &undo, &ignored);
	if (undo.len > 0 &&
	    clock_wait_fd(screen->fd, POLLOUT, clock_deadline(RESTORE_TIMEOUT_MS)) == 0)
		fd_write_all(screen->fd, undo.data, undo.len);
}

void screen_close(struct screen *screen, bool end_line)
{
	if (screen->fd >= 0)
		undo_modes(screen, end_line);
	interpreter_stop(&screen->interpreter);
	msg_free(&screen->unnoted);
}
