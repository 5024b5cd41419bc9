/* Which items of a task's commits its finished picks have taken or dropped, over all of them. */
#pragma once

#include "vmrun/review/pick/pick.h"

/* For a pick whose branch is made. Tells the task's work whether any item is left. May split hunks.
 */
int decided_record(struct pick *pick, struct err *err);
