/*
 * A task's refs in the bare clone.
 *
 *   refs/heads/TASK/B                     each branch that it pushed
 *   refs/heads/TASK/latest                the guest's HEAD, plus one commit of what was uncommitted
 *   refs/heads/TASK/saved/...             heads/B, stash/N and submodules/PATH: unpushed work
 *   refs/vmrun/TASK/start                 what latest was at launch
 *   refs/vmrun/TASK/inherited/B           in a fork: what each branch was at the fork
 *   refs/vmrun/TASK/journal               a chain of commits that reaches every save
 *   refs/vmrun/TASK/base                  the guest's origin/base: the user's newest commit in it
 *   refs/vmrun/TASK/given/ID              each commit that came from the user's checkout
 *   refs/vmrun/TASK/modules/ID            each commit that came from a submodule of the checkout
 *   refs/vmrun/TASK/picked/ID             each commit that the user has picked from
 *   refs/vmrun/TASK/decided/ID            each picked commit with no item left for later
 *   refs/vmrun/TASK/replaced/SECONDS-N/B  each tip that a push replaced or deleted
 *   refs/vmrun/TASK/replaced/there-...    the same, as the machine that runs the task reported it
 */
#pragma once

#include <stddef.h>

#include "common/wire/git.h"
#include "vmrun/state/project/project.h"

#define REPLACED_THERE "there-"
#define TASK_REPLACED_TIPS_MAX 10000 /* and as many again from another machine */

struct ref {
	char *name;
	char oid[OID_HEX_LEN + 1]; /* empty, in a change, to delete the ref */
};

struct ref_list {
	struct ref *items;
	size_t len;
};

void ref_list_push(struct ref_list *list, const char *name, const char *oid);
/* The id of a ref, or NULL. */
const char *ref_list_find(const struct ref_list *list, const char *name);
void ref_list_free(struct ref_list *list);

void ref_list_sort(struct ref_list *list);
/* These need a sorted list. ref_list_under() returns a slice of it, which must not be freed. */
const char *ref_list_find_sorted(const struct ref_list *list, const char *name);
struct ref_list ref_list_under(const struct ref_list *list, const char *prefix);

/* Appends the refs under prefix, which ends in a slash, sorted and named without it. */
int refs_read(const struct project *project, const char *prefix, struct ref_list *out,
	      struct err *err);

/*
 * Makes changes, given by full name, and returns once they are on disk. Needs the project's lock. A
 * change is refused, before any is made, if its name is bad, its object is missing or another ref
 * is in its way. Deleting an absent ref is no error. A crash can leave any part of the changes
 * made.
 */
int refs_write(const struct project *project, const struct ref_list *changes, struct err *err);
