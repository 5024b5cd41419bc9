/* The VM's disks, and the scratch folder that lasts as long as it runs. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

/* Makes what is missing, and puts the kernel, the image and the disks where QEMU looks for them. */
int disks_prepare(const struct supervisor *sup, struct err *err);
