/* Starts the supervisor's children, and reaps every process of the namespace. */
#pragma once

#include "common/os/spawn.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* status is as from wait(). name is argv[0], or the name given to children_adopt(). */
typedef void child_exit_fn(struct supervisor *sup, const char *name, int status);

void children_init(struct supervisor *sup);

/* Starts argv[0] from libexec, with no stdin and the host log as stderr. Returns its pid. */
pid_t children_start(struct supervisor *sup, struct spawn spawn, child_exit_fn *on_exit,
		     struct err *err);

/* Watches an orphan that has become our child, such as QEMU. */
void children_adopt(struct supervisor *sup, pid_t pid, const char *name, child_exit_fn *on_exit);

/* Kills and reaps every other process of the namespace. No on_exit is called. */
void children_kill_all(struct supervisor *sup);
