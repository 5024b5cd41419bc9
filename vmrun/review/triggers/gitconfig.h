/* What the user's git would run or read from inside the tree. It takes one git process. */
#pragma once

#include "vmrun/review/triggers/called_files.h"

/* The commands in the user's settings, and the hooks that are on disk. */
struct gitconfig {
	struct strv keys;
	struct strv commands; /* one for each key */
	char *hooks;          /* the folder, absolute */
	struct strv hook_paths;
	struct buf *hook_texts; /* one for each path; empty if it is no script */
};

/* Also adds the hooks folder and the included files to the scan's rules. Needs a checkout. */
int gitconfig_read(struct scan *scan, struct gitconfig *out, struct err *err);

void gitconfig_follow(const struct gitconfig *config, struct calls *calls);
void gitconfig_free(struct gitconfig *config);
