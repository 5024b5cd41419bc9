/* Whether a file system can hold tasks and images. */
#pragma once

#include "common/base/err.h"

/* The nearest folder that exists, from path upwards. The caller frees it. */
char *storage_nearest(const char *path);

/*
 * Refuses a network file system. Another machine would
 * see neither our locks nor our processes, and so would remove files that are in use. path need not
 * exist yet. variable is the XDG variable that moves path, for the hint.
 */
int storage_check_local(const char *path, const char *variable, struct err *err);
