/*
 * Which of the user's home files stay on the host. A symlink is followed, so a file must pass under
 * the name that the guest would see, under each name on the way, and where it really is.
 */
#pragma once

#include "bridge/hide/hidden_paths.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* A zeroed struct may be closed. */
struct home_filter {
	struct hide_policy policy;
	struct hidden_paths paths;
	const char *top;
	char *config; /* the real path of vmrun's settings folder */
};

/* top is the folder's real path, and is borrowed. */
int home_filter_open(struct home_filter *filter, const struct places *places,
		     const struct task *task, const char *top, struct err *err);

/* name is from the guest's home folder. path is on the host, and resolves to real. */
bool home_filter_hides(struct home_filter *filter, const char *name, const char *path,
		       const char *real);

void home_filter_close(struct home_filter *filter);
