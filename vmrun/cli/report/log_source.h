/* The entries of one of a task's logs, from this machine or another, and perhaps as they come. */
#pragma once

#include <poll.h>

#include "vmrun/cli/report/log_reader.h"
#include "vmrun/task/client/control.h"

struct log_source {
	bool missed;      /* entries were dropped before this one; the caller clears it */
	bool is_complete; /* all has been read, and the task will add no more */

	struct task *task;
	char *path;
	struct log_reader reader;
	struct control control; /* becomes readable when a followed task ends */
	bool will_be_complete;
	int changes; /* inotify, or -1 */
	int link;    /* for a log on another machine, or -1 */
};

/* clang-format off */
#define LOG_SOURCE_INIT { .reader.fd = -1, .control = CONTROL_INIT, .changes = -1, .link = -1 }
/* clang-format on */

/* Borrows task. With follow, the entries go on until the task ends. */
int log_source_open(struct log_source *source, const struct places *places, struct task *task,
		    enum log_format format, bool follow, struct err *err);

/*
 * Replaces *entry with the next one, a SESSION_STDOUT or SESSION_STDERR, and returns 1. Returns 0
 * at the end, or if one of the two in `stop` has an event while it waits; or -1.
 */
int log_source_next(struct log_source *source, struct msg *entry, const struct pollfd stop[2],
		    struct err *err);

void log_source_close(struct log_source *source);
