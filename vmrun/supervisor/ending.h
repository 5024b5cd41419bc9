/* How a VM ends. The first reason given is the one that counts. */
#pragma once

#include "vmrun/supervisor/supervisor.h"

enum end_reason {
	END_EXITED, /* the command did */
	END_STOPPED,
	END_TIMED_OUT,
	END_ABANDONED, /* the launcher went before it started a command */
	END_FAILED,
};

void ending_init(struct supervisor *sup);

/* In good order: ends the guest's processes, closes its disk, and only then ends the VM. */
void ending_begin(struct supervisor *sup, enum end_reason reason);

/* The same, as a failure, unless the whole VM turns out to have gone. */
void ending_lose_command(struct supervisor *sup, const struct err *why);

/* At once, for a VM that can no longer answer. */
void ending_fail(struct supervisor *sup, const struct err *why);
