/* For `compare`: runs a command on each of several drafts, in VMs of which nothing is left. */
#pragma once

#include "vmrun/cli/args/command.h"
#include "vmrun/review/draft/draft.h"

#define TRIAL_OUTPUT_MAX (64 << 10)
#define TRIAL_TIMEOUT "1h" /* unless a setting or option gives one */

struct trial {
	const struct draft *draft; /* the caller's; NULL for no trial */

	char name[TASK_NAME_MAX + 1]; /* of the task that runs the command */
	int exit_code;                /* NO_EXIT_CODE if it could not be run, and err says why */
	struct err err;
	char output[TRIAL_OUTPUT_MAX]; /* the end of both streams, as the guest sent it */
	size_t output_len;
};

struct trials {
	struct trial *items; /* in memory that the jobs share with us */
	size_t len;
};

int trials_make(size_t len, struct trials *out, struct err *err);

/* call has the command, and options for the VMs. Returns as jobs_run() does. */
int trials_run(const struct invocation *call, struct trials *trials, size_t at_once,
	       struct err *err);

void trials_free(struct trials *trials);
