/* Checks a fresh checkout against git's index, of version 2 or 3, without starting another git. */
#pragma once

#include "common/base/err.h"

#define INDEX_FILE_MAX (1 << 30)

/* Fails unless each file that the index wants in the working tree is there, at its full size. */
int index_verify(const char *repo, struct err *err);
