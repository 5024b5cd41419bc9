/* What `allow`, `deny`, `share` and `unshare` do, for `vmrun serve` too. */
#pragma once

#include "common/net/rule.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* All of rules allow, or all deny. A group stands for the hosts of the task's own machine. */
int policy_change_rules(const struct places *places, const char *name,
			const struct net_rules *rules, struct err *err);

/* Replaces any share of that name. */
int policy_set_share(const struct places *places, struct task *task, const struct share *share,
		     struct err *err);
int policy_remove_share(const struct places *places, struct task *task, const char *name,
			struct err *err);
