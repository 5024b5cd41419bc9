/*
 * The two hooks of receive-pack, which run inside the sandbox and trust nothing that they read.
 *
 * proc-receive runs late enough to publish, and can still refuse, but git does not show it the
 * updates that git itself has turned down. pre-receive sees them all. Each hook tells vmrun-inbox
 * what it saw, and a push lands only if the two agree.
 */
#pragma once

#include "common/base/err.h"

/* Set for the hooks if receive-pack was told not to run fsck. */
#define HOOK_NEEDS_FSCK_ENV "VMRUN_NEEDS_FSCK"

/* Each speaks to git on the standard streams, and returns the exit status. */
int hook_pre_receive(void);
int hook_proc_receive(void);

/* Tells the event log and the guest why the push is refused. */
void hook_refuse(const struct err *reason);
