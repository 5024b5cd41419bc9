/* Starts the supervisor's children, and reaps every process of the namespace. */
#pragma once

#include "common/os/spawn.h"
#include "vmrun/vm/supervisor/supervisor.h"

/* status is that of wait(). name is the one given below. */
typedef void child_exit_fn(struct supervisor *sup, const char *name, int status);

void children_init(struct supervisor *sup);

/*
 * Starts the program from libexec that argv[0] names. It gets no
 * standard input, and the host log as its standard error. Returns its pid.
 */
pid_t children_start(struct supervisor *sup, struct spawn spawn, child_exit_fn *on_exit,
		     struct err *err);

/* For a process that came to us as an orphan. */
void children_adopt(struct supervisor *sup, pid_t pid, const char *name, child_exit_fn *on_exit);

/* Kills and reaps every other process of the namespace. No on_exit is called. */
void children_kill_all(struct supervisor *sup);
