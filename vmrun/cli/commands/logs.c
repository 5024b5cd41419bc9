/* Prints one of a task's logs on our standard streams, and leaves a terminal as it found it. */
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
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/report/log_reader.h"
#include "vmrun/state/store/result.h"
#include "vmrun/task/client/control.h"
#include "vmrun/task/terminal/screen.h"
#include "vmrun/task/terminal/signals.h"

/* How often the log is polled if the user has run out of inotify watches. */
#define FALLBACK_POLL_MS 250

static const char *const log_files[] = {
	[LOG_OF_OUTPUT] = TASK_OUTPUT_LOG,
	[LOG_OF_EVENTS] = VM_EVENT_LOG,
	[LOG_OF_BYTES] = VM_CONSOLE_LOG,
};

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

/*
 * If until_fd is not -1, follows the log until that descriptor becomes readable. Unless --raw, the
 * output log is filtered and the other logs are escaped. A closed pipe is no failure. Returns 1 if
 * all of the log was printed, 0 if not, or -1.
 */
static int print_log(const struct invocation *call, const struct task *task, enum log_format format,
		     int until_fd, struct err *err)
{
	AUTO_FREE char *path = task_path(task, log_files[format]);
	AUTO(printer_close)
	struct printer printer = {
		.reader = log_reader_for(path, format),
		.signals = SIGNALS_INIT,
		.changes = until_fd < 0 ? -1 : watch_folder(task->dir),
		.until_fd = until_fd,
	};

	screen_init(&printer.screen, choose_filter(format, option_given(call, "raw")));
	if (isatty(STDOUT_FILENO) && signals_catch(&printer.signals, false, err) < 0)
		return -1;
	return print_all(&printer, err);
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO(task_free) struct task task = { 0 };
	enum log_format format = option_given(call, "events")    ? LOG_OF_EVENTS
				 : option_given(call, "console") ? LOG_OF_BYTES
								 : LOG_OF_OUTPUT;
	int whole;

	if (option_given(call, "events") && option_given(call, "console")) {
		err_set(err, "--events and --console are different logs");
		err_hint(err, "Ask for one at a time.");
		return COMMAND_MISUSED;
	}
	if (task_read(call->places.state, name, &task, err) < 0)
		return -1;
	/* The supervisor sends nothing here, so the connection becomes readable when it ends. */
	if (option_given(call, "follow") &&
	    control_connect(&call->places, name, &control, err) < 0 && err->code != ESRCH)
		return -1;
	whole = print_log(call, &task, format, control.fd, err);
	if (format == LOG_OF_OUTPUT && whole > 0 && (!task_is_live(&task) || control.fd >= 0))
		result_note_seen(call->places.state, task.name, RESULT_OUTPUT);
	return whole < 0 ? -1 : 0;
}

static const struct option options[] = {
	{ "follow", NULL, "Go on printing until the task ends", 'f' },
	{ "events", NULL, "Print the audit log instead, as JSON Lines", 0 },
	{ "console", NULL, "Print the guest kernel's console instead", 0 },
	{ "raw", NULL, "Print the exact bytes, which can take over a terminal", 0 },
	{ 0 },
};

const struct command logs_command = {
	.name = "logs",
	.operands = "TASK",
	.summary = "Print what a task's command wrote",
	.details =
		"Its standard output and error go to ours. Wherever those lead, only text and the\n"
		"escape sequences that draw are let through.\n",
	.options = options,
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
