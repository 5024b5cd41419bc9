/* ssh's ProxyCommand. Trusts nothing that the guest sends, and passes it to ssh as it is. */
#pragma once

#include "vmrun/state/store/places.h"

/*
 * Checks the ssh that started us, and then joins our standard streams to an sshd in the task that
 * host names. Returns sshd's exit status, or -1.
 */
int ssh_proxy_run(const struct places *places, const char *host, struct err *err);
