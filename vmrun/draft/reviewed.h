/* For each branch of a task, the commit that the user last reviewed. */
#pragma once

#include "vmrun/draft/draft.h"

/* How much a review showed. Each counts as those before it, too. */
enum reviewed {
	REVIEWED_PART,
	REVIEWED_LISTED, /* every file and finding, as JSON, which has no diff */
	REVIEWED_WHOLE,
};

/* Returns 1 and the last commit of which that much was shown, 0 if there is none, or -1. */
int reviewed_read(const struct draft *draft, enum reviewed extent, char commit[OID_HEX_LEN + 1],
		  struct err *err);

/* Records the draft's tip. The marks of greater extents stay where they are. */
int reviewed_write(const struct draft *draft, enum reviewed extent, struct err *err);
