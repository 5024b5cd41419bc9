/* A program's own words, on standard error: prefixed with its name, escaped, in one write. */
#pragma once

#include "common/base/err.h"

PRINTF_LIKE(1) void say(const char *fmt, ...);

/* Says what went wrong and returns status, for `return say_failure(&err, 1);` in main(). */
int say_failure(const struct err *err, int status);
