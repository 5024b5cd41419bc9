/* Keeps the guest's clock right, with no polling. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

/* Sets it now, and again whenever the host wakes, its clock is set, or we are thawed. */
void clock_keep_in_step(struct supervisor *sup);
