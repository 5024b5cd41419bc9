/* Applies `vmrun allow`, `deny`, `share` and `unshare` to a running task. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/vm/supervisor/supervisor.h"

/*
 * Takes a request of vmrun/vm/control/policy_record.h. Returns 1 if it is stored and holds; 0 if it
 * is stored, and holds from the next clients_on_rules_applied(); or -1.
 */
int live_policy_change(struct supervisor *sup, const struct msg *request, struct err *err);
