/* What the user's git would run or read from inside the tree. It takes one git process. */
#pragma once

#include "vmrun/review/triggers/called_files.h"

struct gitconfig {
	char *hooks; /* the folder, absolute */
	struct caller
		*callers; /* each command in the user's settings, and each hook on disk; owned */
	size_t len;
};

/* Also adds the hooks folder and the included files to the scan's rules. Needs a checkout. */
int gitconfig_read(struct scan *scan, struct gitconfig *out, struct err *err);

void gitconfig_free(struct gitconfig *config);
