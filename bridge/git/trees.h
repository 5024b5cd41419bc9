/*
 * Checks a guest's trees with libgit2. Each tree is read once, however often it is repeated, yet
 * the limits apply to what a checkout would unfold. Trees of the user's own count towards the
 * limits, but their entries are not judged.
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
