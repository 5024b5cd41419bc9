/*
 * Checks a guest's trees with libgit2. Each tree is read once, however often it is repeated, but
 * the limits apply to the whole that a checkout would write. The user's own trees count towards the
 * limits, but the names in them are not checked.
 */
#pragma once

#include <git2.h>
#include <stdbool.h>

#include "common/base/err.h"

struct trees {
	git_repository *repo; /* borrowed: every object */
	git_odb *base;        /* borrowed: the user's own */
	void *measured;       /* a tsearch() tree, NULL at first */
};

int trees_check(struct trees *trees, const git_oid *id, struct err *err);
void trees_free(struct trees *trees);

/*
 * False for a name that is empty, has a slash, or is "." or "..", and for any that Linux, macOS or
 * Windows would take for ".git".
 */
bool entry_name_is_safe(const char *name);
