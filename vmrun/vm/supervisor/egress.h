/*
 * The guest's HTTP proxy. vmrun-egress starts with the first connection, and again with the next
 * connection if it dies. Each time it needs the host's proxy settings, so they are kept, in memory
 * only.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* Takes a CONTROL_NETWORK. Until then, every stream is closed. */
void egress_configure(struct supervisor *sup, const struct msg *request);

/* Takes over stream. */
void egress_serve(struct supervisor *sup, int stream);

/*
 * For a CONTROL_ALLOW or CONTROL_DENY that is in the record by now. Returns true if the new rules
 * hold already; otherwise clients_on_rules_applied() follows when they do.
 */
bool egress_apply(struct supervisor *sup, const struct msg *request);
