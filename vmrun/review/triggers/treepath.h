/* Paths inside a tree, with no slash at either end. The top is "". Callers free the results. */
#pragma once

#include <stdbool.h>

#include "common/base/strv.h"

/*
 * Folds case and drops invisible characters, so that names which a case-insensitive file system
 * confuses become equal.
 */
char *treepath_fold(const char *path);

char *treepath_join(const char *folder, const char *name);
char *treepath_folder(const char *path);
/* The last component without its endings: "a" for "src/a.test.js". */
char *treepath_stem(const char *path);

struct treepath_links {
	/* The target of the symlink at path, or NULL if it is none. */
	char *(*read)(void *context, const char *path);
	void *context;
	bool from_root; /* the top is "/", so nothing leads out of it */
};

/*
 * Where path leads, whether or not anything is there, or NULL if it leaves the tree or loops. The
 * symlinks on the way are added to followed. links may be NULL, to resolve only "." and "..".
 */
char *treepath_resolve(const char *path, const struct treepath_links *links, struct strv *followed);
