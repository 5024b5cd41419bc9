/* Subordinate ids, which let an ordinary user own a Debian tree in a user namespace. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/base/err.h"

#define SUBID_COUNT 65536

/*
 * True if table, the text of /etc/subuid or /etc/subgid, gives the user SUBID_COUNT ids. Raises
 * *first_free to beyond every range in it.
 */
bool subid_granted(const char *table, const char *user, uid_t uid, uint64_t *first_free);

/* Fails, with the command that mends it, unless the caller can map a full range of ids. */
int subid_check(struct err *err);
