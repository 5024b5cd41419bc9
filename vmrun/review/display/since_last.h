/* What the agent has changed since an earlier commit of the same task, whatever its base was. */
#pragma once

#include "vmrun/review/draft/changes.h"
#include "vmrun/review/draft/draft.h"

/*
 * Each change's new side is the tip's file. Its old side is the reviewed work replayed on the
 * present base, and may exist only in the memory of draft->clone. Where the replay conflicts, the
 * old side is the base's file, so that too much is shown rather than too little.
 */
int since_last_changes(const struct draft *draft, const struct draft *earlier,
		       struct change_list *out, struct err *err);
