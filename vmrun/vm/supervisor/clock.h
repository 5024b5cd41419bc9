/* Keeps the guest's clock right, with no polling. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

/* Sets the guest's clock now, and whenever the host wakes or its clock is set, or on SIGCONT. */
void clock_keep_in_sync(struct supervisor *sup);
