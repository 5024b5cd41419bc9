/*
 * Does for a command on a terminal what the user's shell does on their own. When a session's leader
 * exits, the kernel hangs up on the terminal's foreground group. Were the command that leader, the
 * jobs that it left in the background would die with it.
 */
#pragma once

#include "common/base/err.h"

/*
 * Takes the terminal on standard input for a new session, and forks. Returns only in the child,
 * which is the foreground group. The parent leads the session, and exits with the child's status.
 */
int terminal_leader_fork(struct err *err);
