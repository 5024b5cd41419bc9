/* Connections to and from the host. Refused outside a vmrun guest, where others own vsock. */
#pragma once

#include <stdint.h>

#include "common/base/err.h"

int vsock_connect(uint32_t host_port, struct err *err);
int vsock_listen(uint32_t port, struct err *err);

/* Waits for a connection from the host, dropping any other. Returns it, or -1 with errno set. */
int vsock_accept(int listener);
