/* The VM's own user, PID and mount namespaces, and the files of layout.h within them. */
#pragma once

#include "vmrun/vm/supervisor/supervisor.h"

/* Forks into the namespaces. Only the child returns, as their init; the parent exits. */
int isolate_enter(struct supervisor *sup, struct err *err);

/* The host's pid for a process of our namespace, or 0 if it is gone. */
uint64_t isolate_host_pid(const struct supervisor *sup, pid_t pid);

/* Each shows a folder to the guest, read-only: a share, or the task's part of the base store. */
int isolate_share(const char *name, const char *dir, struct err *err);
int isolate_share_base(const char *base, struct err *err);

/* Shows the paths of the host's Nix store that the file closure lists, if there is a store. */
int isolate_share_nix(const char *closure, struct err *err);

/* Takes a share away, if it is there. The shares worker then fails its nodes and handles. */
int isolate_unshare(const char *name, struct err *err);
