/* The paths that narrow a review. As in git, a folder covers its files and '*' crosses slashes. */
#pragma once

#include "common/base/strv.h"
#include "vmrun/review/draft/changes.h"

/* Each path is in both lists, relative to the checkout's top. Empty lists match everything. */
struct pathspec {
	struct strv literals;
	struct strv globs;
};

/*
 * word is relative to here, the current folder, if that is inside top, and otherwise to top. top
 * may be NULL.
 */
int pathspec_add(struct pathspec *paths, const char *top, const char *here, const char *word,
		 struct err *err);

/* A rename matches by either name. */
bool pathspec_match(const struct pathspec *paths, const struct change *change);
void pathspec_free(struct pathspec *paths);
