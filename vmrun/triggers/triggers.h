/*
 * Finds the changed files that would run by themselves once they were in the user's checkout, or
 * that hide or destroy something. It knows only what its rules know, so finding none proves
 * nothing.
 */
#pragma once

#include "vmrun/draft/changes.h"
#include "vmrun/draft/draft.h"

struct finding {
	size_t change; /* an index into the list that was scanned */
	char *path;    /* the old one if it is the removal or the move that counts */
	char *trigger; /* what sets it off, such as "any git command" */
	char *reason;  /* such as "called by .husky/pre-commit"; may be NULL; not escaped */
};

struct finding_list {
	struct finding *items; /* one for each flagged change, the most automatic first */
	size_t len;
};

/*
 * changes lead to the draft's tip. checkout gives the user's hooks path, included settings and
 * ignored files; it is NULL if it has gone.
 */
int triggers_scan(const struct places *places, const struct draft *draft,
		  const struct change_list *changes, const struct checkout *checkout,
		  struct finding_list *out, struct err *err);
void finding_list_free(struct finding_list *list);
