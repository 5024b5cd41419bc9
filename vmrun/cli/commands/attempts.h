/* `run --attempts`: several tasks from one preparation. */
#pragma once

#include "vmrun/cli/commands/new_task.h"

#define ATTEMPTS_MAX 32

/* Sets *count to the option's value, or to 0 if it is not given. */
int attempts_read_count(const struct invocation *call, size_t *count, struct err *err);

/* Launches them and, without -d, waits for them. Returns the exit status, or -1. */
int attempts_run(const struct invocation *call, struct new_task *new, struct err *err);
