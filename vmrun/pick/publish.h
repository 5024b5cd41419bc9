/* Turns a pick's choices into the user's own commits, on a new branch of the checkout. */
#pragma once

#include "vmrun/pick/pick.h"

struct target {
	const struct checkout *checkout;
	const char *branch;
	const char *onto; /* a revision of the checkout's; NULL for the draft's base */
};

/* What can be known before anything is chosen: the name is good and free, onto and an author exist.
 */
int publish_check_target(const struct target *target, struct err *err);

/* Whether the choices can be carried out. Names the conflicts if not. Changes nothing. */
int publish_rehearse(const struct pick *pick, const struct target *target, struct err *err);

/*
 * Makes one commit for each number that was chosen, in order, signed as the user's settings say,
 * and then the branch. Appends each as its subject and id; the id is empty for one that was left
 * out because it would change nothing. On failure there is no branch.
 */
int publish_commits(const struct pick *pick, const struct target *target, struct ref_list *made,
		    struct err *err);
