/* The host's check on a guest that says it has saved. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/project/project.h"

/* Fails unless TASK/latest in the bare clone is what the answer to GUEST_SAVE says it is. */
int latest_confirm(const struct project *project, const char *task, const struct msg *answer,
		   struct err *err);

#define LEFT_BEHIND_MAX 400 /* bytes of the guest's text */

/* Replaces *line with what that answer says was left behind, made safe to show; or with NULL. */
void latest_read_left_behind(const struct msg *answer, char **line);
