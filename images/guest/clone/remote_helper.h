/* git-remote-vsock: joins git to a service on the host, as gitremote-helpers(7) describes. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

/* Returns a stream socket that leads to a port on the host. */
typedef int dial_fn(uint32_t host_port, struct err *err);

/* Serves git until it, or the host, is done. The caller must ignore SIGPIPE. */
int remote_helper_run(int from_git, int to_git, dial_fn *dial, struct err *err);
