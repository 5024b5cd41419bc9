/* Prints one of a task's logs on our standard streams, and leaves a terminal as it found it. */
#include "common/base/cleanup.h"
#include "common/os/file.h"
#include "common/text/escape.h"
#include "common/text/say.h"
#include "common/wire/guest.h"
#include "vmrun/cli/commands/commands.h"
#include "vmrun/cli/report/log_source.h"
#include "vmrun/state/store/result.h"
#include "vmrun/task/client/leave.h"
#include "vmrun/task/launch/away/queue.h"
#include "vmrun/task/terminal/screen.h"
#include "vmrun/task/terminal/signals.h"

struct printer {
	struct log_source source;
	enum log_format format;
	struct screen screen;
	struct signals signals;
	bool over;
};

static void printer_close(struct printer *printer)
{
	log_source_close(&printer->source);
	screen_close(&printer->screen, false);
	/* A signal that interrupted the printing is still pending, and is delivered now. */
	signals_release(&printer->signals);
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

	if (printer->source.missed)
		say("older output was dropped here, to keep the log within its size");
	printer->source.missed = false;
	if (printer->format != LOG_OF_OUTPUT && printer->screen.is_filtered[fd])
		escape_lines(&entry->body);
	if (screen_filter(&printer->screen, fd, &entry->body, err) < 0)
		return err_hint(err, "For the exact bytes, into a file: vmrun logs --raw");
	screen_note(&printer->screen, fd, entry->body.data, entry->body.len);
	if (fd_write_all(fd, entry->body.data, entry->body.len) == 0)
		return 0;
	printer->over = true;
	return errno == EPIPE ? 0 : err_sys(err, "cannot print the log");
}

/* A closed pipe is no failure. */
static int print_all(struct printer *printer, struct err *err)
{
	const struct pollfd stop[] = {
		{ .fd = STDOUT_FILENO }, /* for its reader going away */
		{ .fd = printer->signals.fd, .events = POLLIN },
	};
	AUTO(msg_free) struct msg entry = { 0 };

	while (!printer->over && !signals_interrupted(&printer->signals)) {
		int found = log_source_next(&printer->source, &entry, stop, err);

		if (found <= 0)
			return found;
		if (print_entry(printer, &entry, err) < 0)
			return -1;
	}
	return 0;
}

static enum screen_use choose_filter(const struct task *task, enum log_format format, bool raw)
{
	if (raw)
		return SCREEN_RAW;
	/* Events that we wrote are JSON in ASCII, which is safe in a pipe and must stay JSON there.
	 */
	return format == LOG_OF_EVENTS && !task->machine ? SCREEN_WATCHED : SCREEN_ANYWHERE;
}

/* Unless --raw, the output log is filtered and the other logs are escaped. */
static int print_log(const struct invocation *call, struct task *task, enum log_format format,
		     struct err *err)
{
	AUTO(printer_close)
	struct printer printer = { .source = LOG_SOURCE_INIT,
				   .format = format,
				   .signals = SIGNALS_INIT };

	screen_init(&printer.screen, choose_filter(task, format, option_given(call, "raw")));
	if ((option_given(call, "follow") && queue_await(&call->places, task->name, err) < 0) ||
	    log_source_open(&printer.source, &call->places, task, format,
			    option_given(call, "follow"), err) < 0 ||
	    (isatty(STDOUT_FILENO) && signals_catch(&printer.signals, false, err) < 0) ||
	    print_all(&printer, err) < 0)
		return -1;
	if (format == LOG_OF_OUTPUT && printer.source.is_complete) {
		leave_if_over(&call->places, task->name);
		result_note_seen(call->places.state, task->name, RESULT_OUTPUT);
	}
	return 0;
}

static int run(const struct invocation *call, struct err *err)
{
	const char *name = call->operands.items[0];
	AUTO(task_free) struct task task = { 0 };
	enum log_format format = option_given(call, "events")    ? LOG_OF_EVENTS
				 : option_given(call, "console") ? LOG_OF_BYTES
								 : LOG_OF_OUTPUT;

	if (option_given(call, "events") && option_given(call, "console")) {
		err_set(err, "--events and --console are different logs");
		err_hint(err, "Ask for one at a time.");
		return COMMAND_MISUSED;
	}
	if (task_read(call->places.state, name, &task, err) < 0)
		return -1;
	return print_log(call, &task, format, err);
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
