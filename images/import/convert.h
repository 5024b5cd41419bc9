/* The work of an import: from a file of any format to TARGET_PATH. It runs in the workspace. */
#pragma once

#include "common/base/strv.h"
#include "images/import/format.h"

struct conversion {
	struct span file; /* which is also WORKSPACE_OVERLAY */
	enum format format;
	bool kvm;
	/* set to a literal that names the current step, for the progress line */
	const char *volatile *step;
};

/* Appends the image's variables to env. It has no time limit of its own. */
int convert(const struct conversion *job, struct strv *env, struct err *err);
