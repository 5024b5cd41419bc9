/* Wildcards as git reads them: byte by byte, in no locale, and in polynomial time. No I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/strv.h"

/* As a whole part of a path, this stands for any number of folders. */
#define WILD_FOLDERS "**"

/* The length of the element that pattern starts with: a byte, an escape or a [set]. 0 if broken. */
size_t wild_element_len(const char *pattern);

/* A broken pattern matches nothing. */
bool wild_match(const char *pattern, const char *name, bool folds_case);

/* Matches a path, name by name. There is at least one of each, and the last part is for a name. */
bool wild_match_path(const struct strv *parts, const char *const *names, size_t count,
		     bool folds_case);
