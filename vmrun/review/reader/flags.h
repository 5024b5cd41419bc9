/*
 * The flags of a draft whose changes may lie in several repositories. A file in a submodule gets
 * the flags that it would get there, and those that its full path gets in each repository around
 * it.
 */
#pragma once

#include "vmrun/review/triggers/triggers.h"

/* The user's side of a scan, for the top repository and for each open submodule. */
struct flag_finders {
	struct triggers *top;
	const struct submodule_list *submodules;
	struct inner_finder {
		struct triggers *triggers; /* NULL unless the submodule is open */
		struct checkout checkout;  /* zeroed if it is not checked out */
	} * inner;                         /* one for each submodule */
};

/* checkout is NULL if it has gone. The caller frees out even on failure. */
int flag_finders_open(const struct places *places, const struct draft *draft,
		      const struct checkout *checkout, struct flag_finders *out, struct err *err);
void flag_finders_free(struct flag_finders *finders);

/* triggers_find_overwritten(), in the repository that would have path. */
int flag_finders_find_overwritten(const struct flag_finders *finders, const char *path,
				  char **overwritten, struct err *err);

/* In the sandbox: adds the flags from within the draft's submodules to those from the top. */
int flag_finders_add_inner(const struct flag_finders *finders, const struct draft *draft,
			   const struct change_list *changes, struct finding_list *findings,
			   struct err *err);
