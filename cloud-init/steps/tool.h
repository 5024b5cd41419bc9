/*
 * Runs a step's programs: as root, in /, with the target's variables. What they print goes
 * to TOOL_LOG_PATH, as far as the disk allows.
 */
#pragma once

#include "cloud-init/steps/target.h"

#define TOOL_LOG_PATH "/var/log/vmrun-user-data.log"
#define TOOL_LOG_MAX (16 << 20)

/* The end of the output that an error quotes. */
#define TOOL_TAIL_LINES 20
#define TOOL_TAIL_BYTES 1500

struct tool {
	const char *const *argv;
	const char *name;     /* in errors, if not argv[0] */
	const char *input;    /* or NULL */
	const char *variable; /* one more NAME=VALUE, or NULL */
};

/*
 * Returns when the program has ended, even if it left others running. Any status but 0 is an error,
 * and so is the target's deadline, at which its process group is killed.
 */
int tool_run(const struct target *target, const struct tool *tool, struct err *err);

/* Short for tool_run() with only argv set. */
int tool_call(const struct target *target, const char *const *argv, struct err *err);
