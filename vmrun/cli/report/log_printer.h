/* Prints one of a task's logs on our standard streams, and leaves a terminal as it found it. */
#pragma once

#include "vmrun/cli/report/log_reader.h"
#include "vmrun/state/store/task.h"

/*
 * Unless until_fd is -1, goes on printing what is added until that becomes readable. Unless raw,
 * the output log is filtered and others are escaped. A reader that goes away is no failure.
 * Returns 1 if it got to the end, 0 if not, or -1.
 */
int log_print(const struct task *task, const char *file, enum log_format format, bool raw,
	      int until_fd, struct err *err);
