/* The interactive pick: a question for each item, an overview, and then the messages. */
#pragma once

#include "vmrun/review/pick/publish.h"
#include "vmrun/review/picker/progress.h"

/*
 * Saves after every change. Returns 1 once the choices and messages are ready to be published, 0
 * if the user left, or -1. The terminal is then as it was.
 */
int interactive_pick(struct pick *pick, struct progress *progress, const struct target *target,
		     struct err *err);
