/* Changes a task's policy: through its supervisor if it runs, and otherwise in its record. */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/store/places.h"

/* Allows or denies rules that have been through rule_normalise(). */
int change_policy_rules(const struct places *places, const char *name, const struct strv *rules,
			bool allows, struct err *err);

/* spec is [NAME=]DIR. With share_home, DIR may hold the user's home folder. */
int change_policy_share(const struct places *places, const char *task_name, const char *spec,
			bool share_home, struct err *err);
int change_policy_unshare(const struct places *places, const char *task_name, const char *share,
			  struct err *err);
