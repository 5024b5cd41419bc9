/* Lines that tell the user what a task did not get. */
#pragma once

#include "common/base/strv.h"

#define NOTE_NAMES_MAX 5

/* Adds "WHAT (COUNT): A, B, ...ADVICE" to notes, unless there are no names. */
void launch_notes_add(struct strv *notes, const char *what, const struct strv *names,
		      const char *advice);
