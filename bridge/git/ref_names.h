/*
 * Which refs a guest may name. The user will read these names, type them, and fetch them onto file
 * systems that ignore case, so each must look like what it is and like no other.
 *
 * Beyond ASCII a name may hold only letters: precomposed Latin, modern Greek and Cyrillic, and
 * Chinese, Japanese and Korean. No word may mix Latin, Greek and Cyrillic. Two names look alike if
 * they differ only in case, or in Greek and Cyrillic letters that are drawn like Latin ones.
 */
#pragma once

#include <stdbool.h>

#include "common/base/err.h"

#define BRANCH_PREFIX "refs/heads/"
#define BRANCH_NAME_MAX 200 /* bytes; with our prefixes it still fits a file name and libgit2 */

/* Passes only a branch, given in full, with an acceptable name. Errors quote it escaped. */
int ref_name_check(const char *ref, struct err *err);

/* Fails if the first component of branch looks like one that vmrun keeps for itself. */
int branch_check_unreserved(const char *branch, struct err *err);

/* Fails if two different names, or folders in them, look alike, or one is a folder of the other. */
int branch_check_distinct(const char *branch, const char *other, struct err *err);
