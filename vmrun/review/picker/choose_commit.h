/* Decides which commit of a draft is picked, and says so whenever that leaves work out. */
#pragma once

#include "vmrun/review/picker/progress.h"

/*
 * Moves a draft that was just opened to the commit last reviewed, or to that of an unfinished pick
 * if nothing was reviewed since. progress is NULL for a script. name is TASK[/B], as it was typed.
 */
int choose_commit(struct draft *draft, const char *name, struct progress *progress,
		  struct err *err);
