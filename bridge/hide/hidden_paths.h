/* Puts questions about a share to the judge, for a process that sees the host as it is. */
#pragma once

#include "bridge/hide/decider.h"

#define SURVEY_NAMES_MAX 500000

struct survey {
	int root;
	struct judge *judge;
	size_t names_seen;
};

/* Borrows policy. A zeroed struct may be closed too. */
int survey_open(struct survey *survey, const struct hide_policy *policy, struct err *err);
void survey_close(struct survey *survey);

/*
 * The verdict on a path in the share at origin, or on the first of its parents that is hidden. The
 * last name need not exist. A folder's path may end in a slash. Valid until the next call.
 */
struct verdict survey_path(struct survey *survey, const char *origin, const char *path);

/* Returns false to end the walk. A folder's path ends in a slash. */
typedef bool survey_fn(void *context, const char *path, struct verdict verdict);

/*
 * Reports each name in a share that is hidden or scrubbed, nearest the top first, and enters no
 * such folder. Returns false if it was ended, or the survey has seen SURVEY_NAMES_MAX names.
 */
bool survey_walk(struct survey *survey, const char *origin, survey_fn *report, void *context);
