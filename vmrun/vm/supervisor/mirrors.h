/*
 * Runs a second vmrun-broker, for package mirrors, once a task needs it. Unlike the broker of keys,
 * it can be lent more while the task runs. Logins never pass through this process.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* Returns a socket on which the broker awaits one BROKER_MIRRORS call. The caller closes it. */
int mirrors_open(struct supervisor *sup, struct err *err);

/* Tells the broker of the rules, which a CONTROL_ALLOW or a CONTROL_DENY has changed. */
void mirrors_apply(struct supervisor *sup, const struct msg *request);

/* Takes over stream. */
void mirrors_serve(struct supervisor *sup, int stream);
