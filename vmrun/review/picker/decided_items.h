/* Remembers which items of a task's commits were taken or dropped, across all finished picks. */
#pragma once

#include "vmrun/review/pick/pick.h"

/*
 * Call this once the pick's branch is made. It marks the commit as picked, and as fully picked if
 * no item is left, which lets `gc` remove the task. May split hunks.
 */
int decided_items_record(struct pick *pick, struct err *err);
