/* What lets a user in, and up: ssh keys and sudo rules. */
#pragma once

#include "cloud-init/steps/target.h"
#include "common/base/strv.h"

/* Each rule is a line of sudoers, less the user's name. */
int access_add_sudo_rules(const struct site *site, const char *user, const struct strv *rules,
			  struct err *err);

/* Each key is a line of authorized_keys. It replaces a line with the same key, or else is added. */
int access_add_ssh_keys(const struct site *site, const char *user, const struct strv *keys,
			struct err *err);
