/*
 * A live snapshot of the task's disk, for a fork: QEMU moves on to a new overlay, and loses the
 * right to write the old one. The client sees to it that the guest's file system is frozen.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* Unless it fails, clients_on_snapshot() follows, or the VM ends. */
int snapshot_begin(struct supervisor *sup, struct err *err);

/* Takes vmrun-domain's DOMAIN_SWITCHED. */
void snapshot_on_switched(struct supervisor *sup, const struct msg *answer);
