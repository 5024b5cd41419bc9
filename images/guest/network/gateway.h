/*
 * Stands where a router would, at the far end of the guest's default routes. It answers DNS by
 * itself, and takes each TCP connection to the host's proxy. Nothing else gets through.
 *
 * The kernel does all the TCP. The gateway holds a client's SYN while it asks the host, so that a
 * refusal makes connect() fail. From then on it readdresses the connection's packets, and writes
 * them back for its own listener to receive:
 *
 *     client > server     becomes   gateway:FLOW > guest:LISTENER
 *     guest:LISTENER > gateway:FLOW     becomes   server > client
 *
 * A container's packets come by the same routes. No netfilter module is loaded, and no firewall
 * rule is ours.
 */
#pragma once

#include "common/base/err.h"

/*
 * Starts the gateway, unless it runs already, and points resolv.conf at it. range is as for
 * name_range_parse(). The process stays in init's session, so quiesce() spares it. The caller
 * holds a lock.
 */
int gateway_start(const char *range, struct err *err);
