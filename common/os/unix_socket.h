/* Unix sockets at paths of any length. */
#pragma once

#include "common/base/err.h"

/* Replaces whatever a crash left at path. The socket does not block. */
int socket_listen(const char *path, struct err *err);
int socket_connect(const char *path, struct err *err);
