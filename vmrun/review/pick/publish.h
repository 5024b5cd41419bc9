/* Turns a pick's choices into the user's own commits, on a new branch of the checkout. */
#pragma once

#include "vmrun/review/pick/series.h"

/* What can be known before anything is chosen: the name is good and free, onto and an author exist.
 */
int publish_check_target(const struct target *target, struct err *err);

/* Fails, naming them, if there are any flags. way_on says how to accept them. */
int publish_refuse_flags(const struct finding_list *flags, const char *way_on, struct err *err);

/*
 * Makes one commit for each number that was chosen, in order, signed as the user's settings say,
 * and then the branch. Appends each as its subject and id; the id is empty for one that was left
 * out because it would change nothing. Fails if the series has new flags. On failure there is no
 * branch.
 */
int publish_commits(const struct pick *pick, const struct target *target, struct ref_list *made,
		    struct err *err);
