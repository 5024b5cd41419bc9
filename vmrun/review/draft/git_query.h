/* Asks git about a draft's commits, since libgit2 cannot walk a shallow history. */
#pragma once

#include "vmrun/review/draft/draft.h"

#define GIT_QUERY_TIMEOUT_MS (2 * 60 * 1000)

/* The paths of the project's folder and its bare clone inside the sandboxes that read a draft. */
#define SANDBOX_PROJECT_DIR "/project"
#define SANDBOX_CLONE_DIR SANDBOX_PROJECT_DIR "/clone.git"

/*
 * Runs git on the bare clone, in a sandbox. Its arguments are command and then revs, which may be
 * NULL. Appends the non-empty lines that it prints. Finding nothing, as merge-base may, is no
 * error.
 */
int git_query(const struct draft *draft, const char *const *command, const struct strv *revs,
	      struct strv *lines, struct err *err);
/* The same, for output whose pieces end in separator. */
int git_query_split(const struct draft *draft, const char *const *command, char separator,
		    struct strv *pieces, struct err *err);
