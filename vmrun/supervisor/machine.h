/* The processes that make up a VM: its workers, libvirt and QEMU. If one ends, the VM has failed.
 */
#pragma once

#include "vmrun/supervisor/supervisor.h"

int machine_start(struct supervisor *sup, struct err *err);
