/* Reads a guest's answer to GUEST_SAVE, without trusting it. */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/project/project.h"

/* Fails unless TASK/latest in the bare clone is what the answer to GUEST_SAVE says it is. */
int save_answer_confirm(const struct project *project, const char *task, const struct msg *answer,
			struct err *err);

#define LEFT_BEHIND_MAX 400 /* bytes of the guest's text */

/* Sets *line to the answer's left_behind text, escaped, or to NULL if it has none. */
void save_answer_left_behind(const struct msg *answer, char **line);
