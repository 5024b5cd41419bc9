/*
 * Makes the host's refs match a list of work. Each connection starts with the host's own list of
 * its refs, so nothing here depends on what earlier saves did.
 */
#pragma once

#include "images/guest/clone/remote_helper.h"
#include "images/guest/save/work_list.h"

#define PUSH_BATCH_MAX 200           /* refs in one push */
#define PARTIAL_PUSH_REFUSALS_MAX 40 /* after so many, the remaining refs are given up */

struct push {
	const struct save_repo *save_repo;
	const struct work_list *work;
	dial_fn *dial;
	bool dry_run;

	/* Results */
	struct oid latest; /* the commit that the host's "latest" should name */
	bool differed;     /* the host's refs did not match already */
	bool refused;      /* the failure lies in what was sent, and not in the connection */
	size_t over_limit; /* how many refs SAVES_REFS_MAX left no room for */
};

int push_work(struct push *push, struct err *err);

/* After a refusal: pushes what the host will take, and appends the rest to left_out, with why. */
int partial_push(struct push *push, struct strv *left_out, struct err *err);

/* For partial_push(). Lists the host's refs, and the changes that they need, "latest" first. */
int push_list_changes(struct push *push, struct ref_list *host, struct ref_list *changes,
		      struct err *err);
/* Makes some of those changes, in one push. */
int push_changes(struct push *push, const struct ref *changes, size_t count, struct err *err);
