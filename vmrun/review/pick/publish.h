/* Turns a pick's choices into the user's own commits, on a new branch of the checkout. */
#pragma once

#include "vmrun/review/pick/parts.h"

/* Checks, before anything is chosen, the branch's name, onto, and that git knows the user. */
int publish_check_target(const struct target *target, struct err *err);

/* If there are any flags, fails with an error that names them. hint says how to accept them. */
int publish_refuse_flags(const struct finding_list *flags, const char *hint, struct err *err);

/*
 * Makes one commit for each number that was chosen, in order, signed as the user's settings say,
 * and then the branch. Appends each commit's subject and id to made; the id is empty if the commit
 * was left out because it would change nothing. Fails if the commits get flags that were not
 * accepted. A submodule with chosen items gets commits and a branch of the same name, and its path
 * and new tip are appended to submodules. On failure no repository has a new branch.
 */
int publish_commits(const struct pick *pick, const struct target *target, struct ref_list *made,
		    struct ref_list *submodules, struct err *err);
