/* What an imported system must have: a shell and a recent git, for x86-64. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/err.h"

#define REQUIRED_SHELL "/bin/sh"

/*
 * Returns the path of the system's git, which the caller frees, if it has git and a shell. has()
 * says whether a path exists.
 */
char *requirements_check(bool (*has)(void *context, const char *path), void *context,
			 struct err *err);

/* head is the start of one of its programs. A script passes. */
int requirements_check_machine(const void *head, size_t len, struct err *err);

/* output is that of `git --version`. */
int requirements_check_git_version(const char *output, struct err *err);
