/* The user's pager, chosen as git chooses it for `git diff`. The command is the user's own. */
#pragma once

#include "common/base/buf.h"
#include "vmrun/checkout/checkout.h"

/* Sets *command, which the caller frees, to a shell command or to NULL. checkout may be NULL. */
int pager_choose(const struct checkout *checkout, char **command, struct err *err);

/*
 * Writes texts to that command and waits for it; or to standard output, if it is NULL or cannot be
 * run. Returns 1 if the reader took all of it, 0 if it left early or failed, or -1.
 */
int pager_show(const char *command, const struct buf *texts, size_t count, struct err *err);
