/* Takes apart the plan that common/wire/userdata.h describes. A step is a message of its own. */
#pragma once

#include "common/wire/msg.h"

/* Reads the next step from rest into *step. Returns false at the end of the plan. */
bool plan_next_step(struct cursor *rest, struct msg *step);

/* Gets a field, and fails if the step lacks it. */
int step_text(const struct msg *step, const char *key, const char **out, struct err *err);

/* Appends the step's content, decoded. */
int step_content(const struct msg *step, struct buf *out, struct err *err);

/* Is the field there, and 1? */
bool step_flag(const struct msg *step, const char *key);
