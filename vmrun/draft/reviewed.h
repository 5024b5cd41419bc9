/* For each branch of a task, the commit that the user last reviewed. */
#pragma once

#include "vmrun/draft/draft.h"

/* Returns 1 and the commit, 0 if the draft's branch was never reviewed, or -1. */
int reviewed_read(const struct draft *draft, char commit[OID_HEX_LEN + 1], struct err *err);

/* The same, but a review of only a part does not count. */
int reviewed_read_whole(const struct draft *draft, char commit[OID_HEX_LEN + 1], struct err *err);

/* Records the draft's tip. A review of only a part does not move the mark of a whole one. */
int reviewed_write(const struct draft *draft, bool whole, struct err *err);
