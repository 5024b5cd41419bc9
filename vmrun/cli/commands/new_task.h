/* From the options of `run` to a launch that is ready to begin. */
#pragma once

#include "vmrun/cli/commands/launching.h"

/* Its parts point at each other, so it cannot be moved. */
struct new_task {
	struct checkout checkout;
	struct config config;
	struct launch launch;
	struct seed seed;
	struct strv names; /* one for each attempt, or only the task's; config has the first */
};

/* clang-format off */
#define NEW_TASK_INIT { .launch.control = CONTROL_INIT }
/* clang-format on */

/*
 * Checks all that can be refused, reads the keys and builds the image. attempts is 0 without that
 * option. Returns 0, -1 or COMMAND_MISUSED.
 */
int new_task_prepare(const struct invocation *call, size_t attempts, struct new_task *out,
		     struct err *err);

void new_task_free(struct new_task *new);
