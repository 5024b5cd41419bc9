/*
 * What a boot takes from the process and the machine of the user: the terminal, variables, the time
 * zone, and where the shares lie. It is gathered in one place, since the VM may be on another
 * machine.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/task.h"

/* A zeroed struct has not been gathered. */
struct caller {
	struct msg setup;  /* a GUEST_SETUP */
	struct msg start;  /* a CONTROL_START, less the values */
	struct msg values; /* more fields for it, from each bare --env NAME; never stored */
};

/* Does nothing if *caller is filled already. Only a new disk takes the time zone. */
int caller_gather(const struct task *task, bool terminal, struct caller *caller, struct err *err);

void caller_free(struct caller *caller);
