/*
 * The revision that a pick goes onto, and the record of earlier picks, which tells what of the
 * draft that revision already has. The record is TASK/picked.json.
 */
#pragma once

#include "vmrun/review/draft/draft.h"

#define ONTO_PICKS_MAX 32      /* remembered for a task; the oldest go first */
#define ONTO_COMMITS_MAX 10000 /* searched for the result of an earlier pick */

struct onto {
	git_oid tree; /* zero if the pick goes onto the draft's base */

	/* For each earlier pick of this branch and base, the oldest first: see taken.h. */
	git_oid taken[ONTO_PICKS_MAX];
	size_t len;

	/* Of the newest of those picks whose result is in the revision's history, if any. */
	git_oid contained;
	struct strv dropped; /* see item_content_id() */
};

/* Sets commit and *tree to what rev names in the checkout. */
int onto_resolve(const struct checkout *checkout, const char *rev, char commit[OID_HEX_LEN + 1],
		 git_oid *tree, struct err *err);

/* The caller frees out even on failure. */
int onto_open(const struct draft *draft, const struct checkout *checkout, const char *rev,
	      struct onto *out, struct err *err);
void onto_free(struct onto *onto);

/* Records a pick. result is the tree of its last commit, which a new message leaves as it is. */
int onto_record_pick(const struct draft *draft, const git_oid *result, const git_oid *taken,
		     const struct strv *dropped, struct err *err);
