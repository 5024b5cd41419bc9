/* Keeps code that acts on a whole machine from ever running on the host. */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

/* Succeeds only in the process that a kernel started from its initramfs. */
int guard_claim_machine(struct err *err);

/* True in the process that claimed the machine, and in its forks. */
bool guard_owns_machine(void);
/* The same, as an error. */
int guard_check(struct err *err);
