/*
 * How the supervisor starts the vsock worker and talks to it.
 *
 * Either side sends VSOCK_STREAM, with one end of a new socket pair attached: the worker when the
 * guest connects to a host port, the supervisor to connect to a guest port. There is no answer. A
 * refusal, in either direction, is a stream that closes at once. The worker's standard output is
 * for limit_report().
 */
#pragma once

#include "common/wire/msg.h"

#define VSOCK_LISTENER_FD 3 /* where QEMU connects */
#define VSOCK_LINK_FD 4     /* a channel to the supervisor */

enum {
	VSOCK_STREAM = MSG_FIRST_FREE, /* port */
};
