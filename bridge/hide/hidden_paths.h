/* Says which paths of a share are hidden, for a host command that runs outside the sandbox. */
#pragma once

#include "bridge/hide/decider.h"

#define HIDDEN_PATHS_NAMES_MAX 500000

struct hidden_paths {
	int root;
	struct decider *decider;
	size_t names_seen;
};

/* Borrows policy. A zeroed struct may be closed too. */
int hidden_paths_open(struct hidden_paths *paths, const struct hide_policy *policy,
		      struct err *err);
void hidden_paths_close(struct hidden_paths *paths);

/*
 * The verdict on a path in the share at origin, or on the first of its parents that is hidden. The
 * last name need not exist. A folder's path may end in a slash. Valid until the next call.
 */
struct verdict hidden_paths_check(struct hidden_paths *paths, const char *origin, const char *path);

/* Returns false to end the walk. A folder's path ends in a slash. */
typedef bool hidden_paths_fn(void *context, const char *path, struct verdict verdict);

/*
 * Reports each name in a share that is hidden or scrubbed, breadth first, and does not enter such
 * folders. Returns false if report ended it, or after HIDDEN_PATHS_NAMES_MAX names in all.
 */
bool hidden_paths_list(struct hidden_paths *paths, const char *origin, hidden_paths_fn *report,
		       void *context);
