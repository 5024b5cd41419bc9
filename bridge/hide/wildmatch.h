/* Wildcards as git reads them: byte by byte, in no locale, and in polynomial time. No I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/strv.h"

/* As a whole part of a path, this stands for any number of folders. */
#define WILDMATCH_ANY_DIRS "**"

/* The length of the element that pattern starts with: a byte, an escape or a [set]. 0 if broken. */
size_t wildmatch_element_len(const char *pattern);

/* A broken pattern matches nothing. */
bool wildmatch_name(const char *pattern, const char *name, bool folds_case);

/* Matches a path, component by component. Neither list is empty, and no "**" comes last. */
bool wildmatch_path(const struct strv *parts, const char *const *names, size_t count,
		    bool folds_case);
