/* For each branch of a task, the commit that the user last reviewed, and against what. */
#pragma once

#include "vmrun/review/draft/draft.h"

/* How much a review showed. Each value includes the ones before it. */
enum review_extent {
	REVIEWED_PART,
	REVIEWED_LISTED, /* every file and finding, as JSON, which has no diff */
	REVIEWED_WHOLE,
};

/*
 * Moves the draft to the last commit that was reviewed to this extent, and to the base that it had
 * then: `send` can give the same commit another base, and so another diff. Returns 1, 0 if there
 * was no such review, or -1.
 */
int last_review_restore(struct draft *draft, enum review_extent extent, struct err *err);

/* Records the draft's tip and base for this extent and the lesser ones. */
int last_review_write(const struct draft *draft, enum review_extent extent, struct err *err);
