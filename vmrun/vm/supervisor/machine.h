/*
 * The processes that make up a VM: its workers, libvirt and QEMU. If any ends, the VM has failed.
 */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

int machine_start(struct supervisor *sup, struct err *err);

/* Sets err to how a worker ended, with its last error from the host log. status is from wait(). */
void machine_describe_exit(const struct supervisor *sup, const char *name, int status,
			   struct err *err);
