/* The list of a task's shares, each as NAME=DIR with DIR absolute and free of symlinks. */
#pragma once

#include "common/base/err.h"
#include "common/base/strv.h"

#define SHARES_MAX 256

/* Adds a share as the user wrote it, [NAME=]DIR. The same one twice counts once. */
int shares_add(struct strv *shares, const char *spec, struct err *err);

/* Sets *name, which the caller frees, and returns the folder. */
const char *shares_split(const char *share, char **name);

/*
 * Takes out each share whose folder has gone, and says so. One whose path has gained a symlink
 * counts as gone: that may be an agent's work, and leads to a folder that nobody chose to share.
 */
void shares_drop_missing(struct strv *shares);
