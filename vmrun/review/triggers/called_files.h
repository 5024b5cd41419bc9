/*
 * Finds the changed files that a text names. It may be shell, YAML, JSON or make, so it is cut into
 * words rather than parsed, and every likely meaning of a word is tried.
 */
#pragma once

#include "vmrun/review/triggers/referrers.h"

#define CALLS_LOOKUPS_MAX 2000000
#define CALLS_BYTES_MAX (64 << 20)

struct caller {
	const char *name;   /* as in "called by NAME" */
	const char *folder; /* within the tree */
	const struct rule *rule;
	struct cursor text;
};

/* Shared by all the callers of a scan, since the limits are on their sum. */
struct calls {
	struct referrers *referrers;
	size_t lookups;
	size_t bytes;
};

void called_files_flag(struct calls *calls, const struct caller *caller);

/* False once a limit has been reached, which is then noted in the scan. */
bool calls_within_limits(const struct calls *calls);
