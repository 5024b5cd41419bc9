/* Ends the VM. If there are several reasons, the first is recorded, unless a later is a failure. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

enum end_reason {
	END_EXITED, /* the command exited */
	END_STOPPED,
	END_TIMED_OUT,
	END_ABANDONED, /* the launcher hung up before it started a command */
	END_FAILED,
};

/* What the guest can still do after a failure. */
enum damage {
	DAMAGE_SLIGHT,  /* save its work, and close its disk */
	DAMAGE_CUT_OFF, /* only close its disk: a device has gone */
	DAMAGE_TOTAL,
};

void ending_init(struct supervisor *sup);

/* Ends the guest's processes, saves their work, closes the disk, and only then ends the VM. */
void ending_begin(struct supervisor *sup, enum end_reason reason);

/* As ending_begin(), but done within a minute, whatever the guest does or has begun to do. */
void ending_time_out(struct supervisor *sup);

/* Does as much of ending_begin() as the damage allows. The worst damage's error is recorded. */
void ending_fail(struct supervisor *sup, enum damage damage, const struct err *why);
