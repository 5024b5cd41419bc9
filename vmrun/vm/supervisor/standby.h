/*
 * A VM that is booted before its task is known. Until it is claimed it has no share, no network and
 * no git service, and its files are those of a blank task in the pool. Afterwards nothing tells it
 * from a VM that was booted for its task.
 */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

/* Takes over the connection of whoever started us, and tells it how the boot goes. */
void standby_init(struct supervisor *sup, int starter);
int standby_listen(struct supervisor *sup, struct err *err);

/* For when the guest has come up. Once it is warm, it can be claimed. */
void standby_warm_up(struct supervisor *sup);

/* For when the VM has ended unclaimed: removes its files, and leaves the event loop. */
void standby_vanish(struct supervisor *sup);
