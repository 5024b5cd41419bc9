/* Keeps code that acts on a whole machine from ever running on the host. */
#pragma once

#include "common/base/err.h"

/* Succeeds only in a PID 1 that the kernel started from an initramfs. */
int guard_claim_machine(struct err *err);

/* Succeeds only in a process where guard_claim_machine() did, and in its forks. */
int guard_check(struct err *err);
