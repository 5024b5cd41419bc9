/*
 * Git's "lfs" filter, in place of git-lfs. It knows only the content that the host gave, and lets
 * all else through, so no commit ever points to something that would go with the VM.
 */
#pragma once

#include <stdio.h>

#include "common/base/err.h"

/* Git holds a filtered file in memory, and so do we. */
#define LFS_FILTER_FILE_MAX (4ULL << 30)

/* Speaks the long-running process protocol of gitattributes(5) until git hangs up. */
int lfs_filter_run(FILE *from_git, FILE *to_git, const char *lfs_dir, struct err *err);
