/* How a VM ends. Of several reasons the first counts, unless a later one is a failure. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

enum end_reason {
	END_EXITED, /* the command did */
	END_STOPPED,
	END_TIMED_OUT,
	END_ABANDONED, /* the launcher went before it started a command */
	END_FAILED,
};

/* What the guest can still do after a failure. */
enum damage {
	DAMAGE_SLIGHT,  /* save its work, and close its disk */
	DAMAGE_CUT_OFF, /* only close its disk: a device has gone */
	DAMAGE_TOTAL,
};

void ending_init(struct supervisor *sup);

/* In good order: ends the guest's processes, saves, closes the disk, and only then ends the VM. */
void ending_begin(struct supervisor *sup, enum end_reason reason);

/* The same, but within a minute, even if an ending is under way and whatever the guest does. */
void ending_time_out(struct supervisor *sup);

/* As much of that as the damage allows. The worst damage gives the reason that is recorded. */
void ending_fail(struct supervisor *sup, enum damage damage, const struct err *why);
