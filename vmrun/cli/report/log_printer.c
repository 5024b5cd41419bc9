#include "vmrun/cli/report/log_printer.h"

#include <limits.h>
#include <poll.h>
#include <sys/inotify.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "common/os/file.h"
#include "common/text/escape.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/task/terminal/screen.h"
#include "vmrun/task/terminal/signals.h"

/* How often the log is polled if the user has run out of inotify watches. */
#define FALLBACK_POLL_MS 250

struct printer {
	struct log_reader reader;
	struct screen screen;
	struct signals signals;
	int changes;  /* inotify, or -1 */
	int until_fd; /* -1 once the log is complete */
	bool over;
};

static void printer_close(struct printer *printer)
{
	log_reader_close(&printer->reader);
	close_fd(&printer->changes);
	screen_close(&printer->screen, false);
	/* A signal that interrupted the printing is still pending, and is delivered now. */
	signals_release(&printer->signals);
}

static int watch_folder(const char *dir)
{
	AUTO_FD int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	return fd < 0 || inotify_add_watch(fd, dir, IN_MODIFY | IN_CREATE) < 0 ? -1 : take_fd(&fd);
}

static void escape_lines(struct buf *text)
{
	AUTO(buf_free) struct buf raw = *text;
	struct cursor rest = cursor_over(raw.data, raw.len);
	struct cursor part;

	*text = (struct buf){ 0 };
	/* A serial console ends its lines with CR LF. */
	while (cursor_until(&rest, '\r', &part))
		escape_append(text, part.at, part.left, ESCAPE_BLOCK);
	escape_append(text, rest.at, rest.left, ESCAPE_BLOCK);
}

static int print_entry(struct printer *printer, struct msg *entry, struct err *err)
{
	int fd = entry->type == SESSION_STDERR ? STDERR_FILENO : STDOUT_FILENO;

	if (printer->reader.missed)
		say("older output was dropped here, to keep the log within its size");
	printer->reader.missed = false;
	if (printer->reader.format != LOG_OF_OUTPUT && printer->screen.is_filtered[fd])
		escape_lines(&entry->body);
	if (screen_filter(&printer->screen, fd, &entry->body, err) < 0)
		return err_hint(err, "For the exact bytes, into a file: vmrun logs --raw");
	screen_note(&printer->screen, fd, entry->body.data, entry->body.len);
	if (fd_write_all(fd, entry->body.data, entry->body.len) == 0)
		return 0;
	printer->over = true;
	return errno == EPIPE ? 0 : err_sys(err, "cannot print the log");
}

static void await_change(struct printer *printer)
{
	char events[sizeof(struct inotify_event) + NAME_MAX + 1];
	struct pollfd watch[] = {
		{ .fd = printer->until_fd, .events = POLLIN },
		{ .fd = STDOUT_FILENO }, /* for its reader going away */
		{ .fd = printer->signals.fd, .events = POLLIN },
		{ .fd = printer->changes, .events = POLLIN },
	};

	poll(watch, ARRAY_LEN(watch), printer->changes < 0 ? FALLBACK_POLL_MS : NO_TIMEOUT);
	if (watch[0].revents)
		printer->until_fd = -1;
	printer->over = watch[1].revents;
	while (printer->changes >= 0 && read(printer->changes, events, sizeof(events)) > 0)
		;
}

static int print_all(struct printer *printer, struct err *err)
{
	AUTO(msg_free) struct msg entry = { 0 };

	while (!printer->over && !signals_interrupted(&printer->signals)) {
		int found = log_reader_next(&printer->reader, &entry, err);

		if (found < 0 || (found && print_entry(printer, &entry, err) < 0))
			return -1;
		if (!found && printer->until_fd < 0)
			return 1;
		if (!found)
			await_change(printer);
	}
	return 0;
}

static enum screen_use choose_filter(enum log_format format, bool raw)
{
	if (raw)
		return SCREEN_RAW;
	/* Events are JSON in ASCII, which is safe in a pipe and must stay JSON there. */
	return format == LOG_OF_EVENTS ? SCREEN_WATCHED : SCREEN_ANYWHERE;
}

int log_print(const struct task *task, const char *file, enum log_format format, bool raw,
	      int until_fd, struct err *err)
{
	AUTO_FREE char *path = task_path(task, file);
	AUTO(printer_close)
	struct printer printer = {
		.reader = log_reader_for(path, format),
		.signals = SIGNALS_INIT,
		.changes = until_fd < 0 ? -1 : watch_folder(task->dir),
		.until_fd = until_fd,
	};

	screen_init(&printer.screen, choose_filter(format, raw));
	if (isatty(STDOUT_FILENO) && signals_catch(&printer.signals, false, err) < 0)
		return -1;
	return print_all(&printer, err);
}
