/* The guest's user, in another system's /etc/passwd and /etc/group. */
#pragma once

#include "common/base/buf.h"

/*
 * Each appends table to out, with the guest's entry in place of any entry of that name. An account
 * that has the guest's id keeps it, as a second name. Look-ups stop at the first, so no file
 * changes owner.
 */
void accounts_edit_passwd(struct buf *out, const struct buf *table, const char *shell);
void accounts_edit_group(struct buf *out, const struct buf *table);
