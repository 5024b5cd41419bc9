/* TCP on this machine's loopback, and on no other address. family is AF_INET or AF_INET6. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>

#include "common/base/err.h"

/* Returns a listener that does not block. If *port is 0, it becomes a free one. */
int loopback_listen(int family, uint16_t *port, struct err *err);

int loopback_connect(int family, uint16_t port, struct err *err);
