/*
 * Runs a conversion in the workspace, in a process of its own, since libguestfs's calls can block
 * for ever. The caller's process shows the progress and enforces the time limit.
 */
#pragma once

#include <signal.h>

#include "images/disk/workspace.h"
#include "images/import/convert.h"

/*
 * Gives up when any of stop_signals is pending, and leaves it pending. The caller has blocked them.
 * When this returns, every process that it started has ended.
 */
int worker_run(const struct workspace *workspace, struct conversion job,
	       const sigset_t *stop_signals, struct strv *env, struct err *err);
