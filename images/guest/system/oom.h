/* Makes the kernel's OOM killer choose the user's commands, and never the guest program. */
#pragma once

#include "common/base/err.h"

/* Exempts this process and its future children. */
int oom_protect(struct err *err);

/* Gives up the exemption, if this process has it. Call it before giving up root. */
int oom_expose(struct err *err);
