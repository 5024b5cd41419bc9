/* Brings the host's refs into line with a survey. What the host lists is taken as the truth. */
#pragma once

#include "images/guest/clone/remote_helper.h"
#include "images/guest/save/work_list.h"

#define DELIVER_BATCH_MAX 200 /* refs in one push */

struct delivery {
	const struct vault *vault;
	const struct survey *survey;
	dial_fn *dial;
	bool dry_run;

	struct oid latest; /* what the host's is, or would be */
	bool differed;
	bool refused;      /* the failure lies in what was sent, and not in the connection */
	size_t over_limit; /* refs that there was no room for */
};

int deliver(struct delivery *delivery, struct err *err);

/*
 * The same in steps, for when the host refuses some of it. The first lists the host's refs and all
 * the changes to them, starting with any to latest. The second makes those given, in one push.
 */
int deliver_plan(struct delivery *delivery, struct tips *host, struct tips *changes,
		 struct err *err);
int deliver_some(struct delivery *delivery, const struct tip *changes, size_t count,
		 struct err *err);
