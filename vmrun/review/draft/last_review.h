/* For each branch of a task, the commit that the user last reviewed, and against what. */
#pragma once

#include "vmrun/review/draft/draft.h"

/* How much a review showed. Each counts as those before it, too. */
enum reviewed {
	REVIEWED_PART,
	REVIEWED_LISTED, /* every file and finding, as JSON, which has no diff */
	REVIEWED_WHOLE,
};

/*
 * Moves the draft to the last commit of which that much was shown, and to the base that it had
 * then: `send` can give the same commit another base, and so another diff. Returns 1, 0 if there
 * was no such review, or -1.
 */
int reviewed_pin(struct draft *draft, enum reviewed extent, struct err *err);

/* Records the draft's tip and base. The marks of greater extents stay where they are. */
int reviewed_write(const struct draft *draft, enum reviewed extent, struct err *err);
