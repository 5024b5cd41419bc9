/*
 * Git's "lfs" filter, in place of git-lfs. It makes pointers only for content that the host gave,
 * and passes other files unchanged, so no commit points to content that exists only in the VM.
 */
#pragma once

#include <stdio.h>

#include "common/base/err.h"

/* Git holds a filtered file in memory, and so do we. */
#define LFS_FILTER_FILE_MAX (4ULL << 30)

/* Speaks the long-running process protocol of gitattributes(5) until git hangs up. */
int lfs_filter_run(FILE *from_git, FILE *to_git, const char *lfs_dir, struct err *err);
