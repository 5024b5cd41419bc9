/* Finds users and groups in /etc/passwd and /etc/group. A static program cannot use NSS. */
#pragma once

#include <limits.h>

#include "cloud-init/steps/target.h"

struct account {
	uid_t uid;
	gid_t gid;
	char home[PATH_MAX];
};

bool passwd_find_user(const struct target *target, const char *name, struct account *out);

/* For these two, name may also be a number. */
bool passwd_find_uid(const struct target *target, const char *name, uid_t *out);
bool passwd_find_gid(const struct target *target, const char *name, gid_t *out);
