/* Carries connections between the guest's loopback and the host. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

/*
 * Makes sure that the proxy's port and those of this many secrets lead to the host. The process
 * that serves them is one of init's own, which quiesce() leaves alone. Callers take turns.
 */
int forwarder_start(uint64_t secrets, struct err *err);

/* Serves a GUEST_DIAL, and returns when the connection has ended. A failure is not yet answered. */
int forwarder_dial(int sock, uint64_t port, struct err *err);
