/* Whether a file system can hold tasks and images. */
#pragma once

#include "common/base/err.h"

/* The nearest folder that exists, from path upwards. The caller frees it. */
char *storage_nearest(const char *path);

/*
 * Refuses a network file system. A push needs unnamed files, which NFS lacks, and another machine
 * would see neither the locks on our folders nor our processes, and so would clear away what is in
 * use. path need not exist yet. variable is the one that moves it.
 */
int storage_check_local(const char *path, const char *variable, struct err *err);
