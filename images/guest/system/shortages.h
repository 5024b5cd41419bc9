/* Finds out whether the guest has run out of memory or disk. */
#pragma once

#include "common/wire/msg.h"

/* Adds the fields of the answer to GUEST_SHORTAGES. What cannot be measured is no shortage. */
void shortages_report(struct msg *answer);
