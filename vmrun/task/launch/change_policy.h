/* Changes a task's policy: through its supervisor if it runs, and otherwise in its record. */
#pragma once

#include "common/net/rule.h"
#include "vmrun/state/store/places.h"

/* Takes one rule or more, which must all allow or all deny. */
int change_policy_rules(const struct places *places, const char *name,
			const struct net_rules *rules, struct err *err);

/* spec is [NAME=]DIR. With share_home, DIR may hold the user's home folder. */
int change_policy_share(const struct places *places, const char *task_name, const char *spec,
			bool share_home, struct err *err);
int change_policy_unshare(const struct places *places, const char *task_name, const char *share,
			  struct err *err);
