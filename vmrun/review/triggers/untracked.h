/* The user's untracked files that new files would land on. It reads only names, never content. */
#pragma once

#include "common/base/strset.h"
#include "vmrun/state/checkout/checkout.h"

/* Starts zeroed, except for checkout. */
struct untracked {
	const struct checkout *checkout;
	struct strset folders; /* paths known to be folders, and not symlinks */
	struct strset tracked;
	bool has_tracked;
};

/*
 * If a new file at path would replace an untracked file, sets *overwritten to that file's path,
 * which the caller frees. path is untrusted.
 */
int untracked_find_overwritten(struct untracked *untracked, const char *path, char **overwritten,
			       struct err *err);
void untracked_free(struct untracked *untracked);
