/* Gives a user sudo rules and ssh keys. */
#pragma once

#include "cloud-init/steps/target.h"
#include "common/base/strv.h"

/* Each rule is a line of sudoers, less the user's name. */
int sudo_add_rules(const struct target *target, const char *user, const struct strv *rules,
		   struct err *err);

/* Each key is a line of authorized_keys. It replaces a line with the same key, or else is added. */
int ssh_add_keys(const struct target *target, const char *user, const struct strv *keys,
		 struct err *err);
