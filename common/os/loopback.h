/* TCP on this machine's loopback, and on no other address. family is AF_INET or AF_INET6. */
#pragma once

#include <stdint.h>
#include <sys/socket.h>

#include "common/base/err.h"

/* Returns a non-blocking listener. If *port is 0, it is set to the port that the kernel chose. */
int loopback_listen(int family, uint16_t *port, struct err *err);

int loopback_connect(int family, uint16_t port, struct err *err);

/* Returns a non-blocking socket. Once it is writable, SO_ERROR says whether it has connected. */
int loopback_start_connecting(int family, uint16_t port, struct err *err);
