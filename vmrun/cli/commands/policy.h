/* What `allow` and `deny` do, for `vmrun serve` too. */
#pragma once

#include "common/net/rule.h"
#include "vmrun/state/store/places.h"

/* All of rules allow, or all deny. A group stands for the hosts of the task's own machine. */
int policy_change_rules(const struct places *places, const char *name,
			const struct net_rules *rules, struct err *err);
