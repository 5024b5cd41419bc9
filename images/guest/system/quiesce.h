/* Ends every process that a command started, so that the files hold still. */
#pragma once

#include "common/base/err.h"

/* How long a process may take to die after SIGKILL. */
#define QUIESCE_KILL_TIMEOUT_MS 10000

/* Sends SIGHUP and SIGTERM, unless grace_ms is 0, and SIGKILL to what is left after that long. */
int quiesce(int grace_ms, struct err *err);
