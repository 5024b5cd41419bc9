/* What the agent has changed since an earlier commit of the same task, whatever its base was. */
#pragma once

#include "vmrun/review/draft/changes.h"
#include "vmrun/review/draft/draft.h"

/*
 * The new sides are the tip's. The old ones are the earlier work as it would stand on the present
 * base, and some of them exist only in the memory of draft->clone. Where that work conflicts with
 * the present base, the base's file is the old side, so that too much is shown and not too little.
 */
int since_changes(const struct draft *draft, const struct draft *earlier, struct change_list *out,
		  struct err *err);
