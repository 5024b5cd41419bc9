/*
 * Finds the changed files that would run by themselves once they were in the user's checkout, or
 * that hide or destroy something. It knows only what its rules know, so finding none proves
 * nothing.
 */
#pragma once

#include "common/base/strset.h"
#include "vmrun/review/draft/changes.h"
#include "vmrun/review/draft/draft.h"

struct finding {
	size_t change; /* an index into the list that was scanned */
	char *path;    /* the old path, if the removal or the rename is what is flagged */
	char *trigger; /* what sets it off, such as "any git command" */
	char *reason;  /* such as "called by .husky/pre-commit"; may be NULL; not escaped */
	size_t rank;   /* of the trigger: the lower, the more automatic */
};

struct finding_list {
	struct finding *items; /* one for each flagged change, the most automatic first */
	size_t len;
};

/* The user's side of a scan: the rules, and their git settings, hooks and untracked files. */
struct triggers;

/* Reads nothing of a draft. checkout is NULL if it has gone. Returns NULL on failure. */
struct triggers *triggers_open(const struct places *places, const struct checkout *checkout,
			       struct err *err);
void triggers_free(struct triggers *triggers);
DEFINE_AUTO(struct triggers, triggers_free)

/*
 * Sets *overwritten, which the caller frees, to the untracked file that a new file at path would
 * replace.
 */
typedef int find_overwritten_fn(struct triggers *triggers, const char *path, char **overwritten,
				struct err *err);
find_overwritten_fn triggers_find_overwritten;

/* changes must end at the draft's tip. Only find_overwritten looks at the user's files. */
int triggers_find(struct triggers *triggers, find_overwritten_fn *find_overwritten,
		  const struct draft *draft, const struct change_list *changes,
		  struct finding_list *out, struct err *err);

void finding_list_free(struct finding_list *list);

/* Adds a path with its trigger to a set. Returns false if the pair was there already. */
bool flag_set_add(struct strset *flags, const char *path, const char *trigger);
