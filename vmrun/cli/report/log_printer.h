/* Prints one of a task's logs on our standard streams, and leaves a terminal as it found it. */
#pragma once

#include "vmrun/cli/report/log_reader.h"
#include "vmrun/state/store/task.h"

/*
 * If until_fd is not -1, follows the log until that descriptor becomes readable. Unless raw, the
 * output log is filtered and the other logs are escaped. A closed pipe is no failure. Returns 1 if
 * all of the log was printed, 0 if not, or -1.
 */
int log_print(const struct task *task, const char *file, enum log_format format, bool raw,
	      int until_fd, struct err *err);
