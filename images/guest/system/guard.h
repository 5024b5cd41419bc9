/* Keeps code that acts on a whole machine from ever running on the host. */
#pragma once

#include "common/base/err.h"

/* Succeeds only in the process that a kernel started from its initramfs. */
int guard_claim_machine(struct err *err);

/* Succeeds only in the process that claimed the machine, and in its forks. */
int guard_check(struct err *err);
