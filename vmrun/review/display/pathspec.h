/* The paths that narrow a review. As in git, a folder covers its files and '*' crosses slashes. */
#pragma once

#include "common/base/strv.h"
#include "vmrun/review/draft/changes.h"

/* Both from the top of the checkout. A zeroed struct matches everything. */
struct paths {
	struct strv literals;
	struct strv globs;
};

/* word counts from the folder here if that is within top, or else from top, which may be NULL. */
int paths_add(struct paths *paths, const char *top, const char *here, const char *word,
	      struct err *err);

/* A rename matches by either name. */
bool paths_match(const struct paths *paths, const struct change *change);
void paths_free(struct paths *paths);
