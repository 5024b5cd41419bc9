/* What an image must bring, asked of its names alone. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/err.h"

#define NEEDS_SHELL "/bin/sh"

/* Returns the path of its git, which the caller frees, if it has that and a shell. */
char *needs_check(bool (*has)(void *context, const char *path), void *context, struct err *err);

/* head is the start of one of its programs. A script passes. */
int needs_check_machine(const void *head, size_t len, struct err *err);

/* output is that of `git --version`. */
int needs_check_git_version(const char *output, struct err *err);
