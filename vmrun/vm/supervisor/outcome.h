/* What is left to do once every other process of the VM has gone. */
#pragma once

#include "vmrun/vm/supervisor/ending.h"

/* Makes the record final, carries out --rm, gives up the task's lock and tells the clients. */
void outcome_settle(struct supervisor *sup, enum end_reason reason);

/* Whether that would discard the task, as things stand. */
bool outcome_will_discard(const struct supervisor *sup, enum end_reason reason);
