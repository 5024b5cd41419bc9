/* Finds users and groups in /etc. A static program cannot use NSS. */
#pragma once

#include <limits.h>

#include "cloud-init/steps/target.h"

struct login {
	uid_t uid;
	gid_t gid;
	char home[PATH_MAX];
};

bool lookup_login(const struct site *site, const char *name, struct login *out);

/* These take a number too. */
bool lookup_uid(const struct site *site, const char *name, uid_t *out);
bool lookup_gid(const struct site *site, const char *name, gid_t *out);
