/* Keeps code that acts on a whole machine from ever running on the host. */
#pragma once

#include "common/base/err.h"

/* Succeeds only in a PID 1 that the kernel started from an initramfs. */
int guest_only_claim(struct err *err);

/* Succeeds only in a process where guest_only_claim() did, and in its forks. */
int guest_only_check(struct err *err);
