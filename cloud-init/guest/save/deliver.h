/* Brings the host's refs into line with a survey. What the host lists is taken as the truth. */
#pragma once

#include "cloud-init/guest/clone/remote_helper.h"
#include "cloud-init/guest/save/survey.h"

#define DELIVER_BATCH_MAX 200 /* refs in one push */

/* The host takes a push whole or not at all, so one bad history must not hold up the rest. */
enum delivery_scope {
	DELIVER_ALL,
	DELIVER_UNNESTED, /* all but the commits of nested repositories */
	DELIVER_LATEST,
};

struct delivery {
	const struct vault *vault;
	const struct survey *survey;
	dial_fn *dial;
	enum delivery_scope scope;
	bool dry_run;

	struct oid latest; /* what the host's is, or would be */
	bool differed;
	bool refused;
};

int deliver(struct delivery *delivery, struct err *err);
