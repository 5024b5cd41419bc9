/* Carries connections between the guest's loopback and the host. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

/*
 * Makes sure that the proxy's port and those of this many secrets lead to the host. The process
 * that serves them stays in init's session, so quiesce() spares it. The caller holds a lock.
 */
int forwarder_start(uint64_t secrets, struct err *err);

/* Serves a GUEST_DIAL, and returns when the connection has ended. The caller reports a failure. */
int forwarder_dial(int sock, uint64_t port, struct err *err);
