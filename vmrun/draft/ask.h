/* Questions about a draft's commits, which only git can walk in every kind of history. */
#pragma once

#include "vmrun/draft/draft.h"

#define ASK_TIMEOUT_MS (2 * 60 * 1000)

/*
 * Runs git on the bare clone with command and then revs, which may be NULL, and appends the lines
 * that it prints, less empty ones. To find nothing, as merge-base may, is no error.
 */
int ask_git(const struct draft *draft, const char *const *command, const struct strv *revs,
	    struct strv *lines, struct err *err);
