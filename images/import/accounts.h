/* The guest's user, in another system's /etc/passwd and /etc/group. */
#pragma once

#include "common/base/buf.h"

/*
 * Each appends table to out, with the guest's entry in place of any of its name. Whoever has its
 * number keeps it, as a second name: look-ups stop at the first, and no file changes hands.
 */
void accounts_edit_passwd(struct buf *out, const struct buf *table, const char *shell);
void accounts_edit_group(struct buf *out, const struct buf *table);
