/* Paths below some top, with no slash at either end. The top itself is "". Callers free results. */
#pragma once

#include <stdbool.h>

#include "common/base/strv.h"

/* The spelling that all names share which a file system blind to case would take for one. */
char *treepath_fold(const char *path);

char *treepath_join(const char *folder, const char *name);
char *treepath_folder(const char *path);
const char *treepath_name(const char *path);
/* The name less all its endings. */
char *treepath_stem(const char *path);

struct treepath_links {
	/* The target of the symlink at path, or NULL if it is none. */
	char *(*read)(void *context, const char *path);
	void *context;
	bool from_root; /* the top is "/", so nothing leads out of it */
};

/*
 * Where path leads, whether or not anything is there, or NULL if that is outside or it loops. The
 * symlinks on the way are added to hops. links may be NULL, to resolve only "." and "..".
 */
char *treepath_resolve(const char *path, const struct treepath_links *links, struct strv *hops);
