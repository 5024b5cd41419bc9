/* Where the base store's history is cut off: the `shallow` files of base.git and clone.git. */
#pragma once

#include "common/base/strv.h"
#include "vmrun/project/project.h"

/* Appends the ids of those commits. */
int shallow_read(const struct project *project, struct strv *commits, struct err *err);

/*
 * Before an import: adds the checkout's boundaries, one on each line, so that no commit is ever
 * in the store with neither its parents nor an excuse. Needs the import lock.
 */
int shallow_expect(const struct project *project, const struct buf *boundaries, struct err *err);

/* After it: keeps only commits that are in the store without a parent. Needs the import lock. */
int shallow_settle(const struct project *project, struct err *err);
