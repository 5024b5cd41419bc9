#include "vmrun/cli/report/log_source.h"

#include <limits.h>
#include <sys/inotify.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/wire/guest.h"
#include "vmrun/state/link/task_link.h"

/* How often the log is polled if the user has run out of inotify watches. */
#define FALLBACK_POLL_MS 250
/* For another machine's answer, and for the rest of an entry that it has begun. */
#define LINK_TIMEOUT_MS 60000

static const char *const log_files[] = {
	[LOG_OF_OUTPUT] = TASK_OUTPUT_LOG,
	[LOG_OF_EVENTS] = VM_EVENT_LOG,
	[LOG_OF_BYTES] = VM_CONSOLE_LOG,
};

static int watch_folder(const char *dir)
{
	AUTO_FD int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);

	return fd < 0 || inotify_add_watch(fd, dir, IN_MODIFY | IN_CREATE) < 0 ? -1 : take_fd(&fd);
}

static int open_there(struct log_source *source, const struct places *places,
		      enum log_format format, bool follow, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = LINK_LOG };

	msg_add_u64(&request, "format", format);
	msg_add_u64(&request, "follow", follow);
	source->link = task_link_call(places, source->task, &request, NULL, LINK_TIMEOUT_MS, err);
	return source->link < 0 ? -1 : 0;
}

int log_source_open(struct log_source *source, const struct places *places, struct task *task,
		    enum log_format format, bool follow, struct err *err)
{
	source->task = task;
	if (task->machine && task->state != TASK_DISCARDED)
		return open_there(source, places, format, follow, err);
	/* The supervisor sends nothing here, so the connection becomes readable when it ends. */
	if (follow && control_connect(places, task->name, &source->control, err) < 0 &&
	    err->code != ESRCH)
		return -1;
	if (source->control.fd >= 0)
		source->changes = watch_folder(task->dir);
	source->will_be_complete = !task_is_live(task) || source->control.fd >= 0;
	source->path = task_path(task, log_files[format]);
	source->reader = log_reader_for(source->path, format);
	return 0;
}

/* Returns false if the caller is to stop. */
static bool await_change(struct log_source *source, const struct pollfd stop[2])
{
	char events[sizeof(struct inotify_event) + NAME_MAX + 1];
	struct pollfd watch[] = {
		stop[0],
		stop[1],
		{ .fd = source->control.fd, .events = POLLIN },
		{ .fd = source->changes, .events = POLLIN },
	};

	poll(watch, ARRAY_LEN(watch), source->changes < 0 ? FALLBACK_POLL_MS : NO_TIMEOUT);
	if (watch[2].revents)
		control_close(&source->control);
	while (source->changes >= 0 && read(source->changes, events, sizeof(events)) > 0)
		;
	return !watch[0].revents && !watch[1].revents;
}

static int next_here(struct log_source *source, struct msg *entry, const struct pollfd stop[2],
		     struct err *err)
{
	int found;

	while ((found = log_reader_next(&source->reader, entry, err)) == 0) {
		source->is_complete = source->control.fd < 0 && source->will_be_complete;
		if (source->control.fd < 0 || !await_change(source, stop))
			break;
	}
	source->missed |= source->reader.missed;
	source->reader.missed = false;
	return found;
}

static int next_there(struct log_source *source, struct msg *entry, const struct pollfd stop[2],
		      struct err *err)
{
	const char *machine = source->task->machine;

	do {
		struct pollfd watch[] = { stop[0], stop[1], { source->link, POLLIN, 0 } };

		poll(watch, ARRAY_LEN(watch), NO_TIMEOUT);
		if (watch[0].revents || watch[1].revents)
			return 0;
		if (link_receive(source->link, machine, entry, LINK_TIMEOUT_MS, err) < 0)
			return -1;
		source->missed |= entry->type == LINK_LOG_GAP;
	} while (entry->type == LINK_LOG_GAP);
	if (entry->type == SESSION_STDOUT || entry->type == SESSION_STDERR)
		return 1;
	source->is_complete = msg_get_u64(entry, "complete", 0);
	return link_expect_done(entry, machine, err);
}

int log_source_next(struct log_source *source, struct msg *entry, const struct pollfd stop[2],
		    struct err *err)
{
	return (source->link < 0 ? next_here : next_there)(source, entry, stop, err);
}

void log_source_close(struct log_source *source)
{
	log_reader_close(&source->reader);
	control_close(&source->control);
	close_fd(&source->changes);
	close_fd(&source->link);
	free(take_ptr(&source->path));
}
