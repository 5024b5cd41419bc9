/* Runs the user's command for one notice. */
#pragma once

#include "common/base/strv.h"

/*
 * Adds "task TASK WHAT" as the last argument, and waits. After timeout_s, kills the command with
 * all of its process group. SIGTERM is held off meanwhile, so that no notice is cut short.
 * The caller must not use SIGALRM.
 */
void notice_give(const char *const *command, const char *task, const char *what,
		 unsigned timeout_s);
