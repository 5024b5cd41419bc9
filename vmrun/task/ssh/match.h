/*
 * ssh's `Match exec`. Every ssh for a task runs it, even one that shares another's connection and
 * so starts no ProxyCommand.
 */
#pragma once

#include "common/base/err.h"

/* Returns the exit status: 0 to have ssh clear its forwards. If ssh must not go on, never returns.
 */
int ssh_match_run(struct err *err);
