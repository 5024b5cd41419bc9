/* The user's pager, chosen as git chooses it for `git diff`. The command is the user's own. */
#pragma once

#include "common/base/cursor.h"
#include "vmrun/state/checkout/checkout.h"

/* Sets *command, which the caller frees, to a shell command or to NULL. checkout may be NULL. */
int pager_choose(const struct checkout *checkout, char **command, struct err *err);

/*
 * Writes text to the pager and waits for it, or to standard output if command is NULL or cannot be
 * run. Returns 1 if a terminal or a file got all of the text, or the pager read on to its last
 * line; 0 if the user may have seen less; or -1.
 */
int pager_show(const char *command, struct cursor text, struct err *err);
