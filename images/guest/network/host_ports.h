/* Listens on the ports where the host's own appear. Which port each leads to is up to the host. */
#pragma once

#include "common/wire/msg.h"

/* Serves a GUEST_LISTEN, and returns when it is over. The caller reports a failure. */
int host_ports_serve(int sock, const struct msg *request, struct err *err);
