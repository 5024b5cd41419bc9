/* Questions about a draft's commits, which only git can walk in every kind of history. */
#pragma once

#include "vmrun/review/draft/draft.h"

#define ASK_TIMEOUT_MS (2 * 60 * 1000)

/* Where the sandboxes that read a draft have its project's folder, and the bare clone in that. */
#define ASK_PROJECT "/project"
#define ASK_CLONE ASK_PROJECT "/clone.git"

/*
 * Runs git in a sandbox, on the bare clone, with command and then revs, which may be NULL, and
 * appends the lines that it prints, less empty ones. To find nothing, as merge-base may, is no
 * error.
 */
int ask_git(const struct draft *draft, const char *const *command, const struct strv *revs,
	    struct strv *lines, struct err *err);
