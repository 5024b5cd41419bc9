/* Messages to the user, on standard error: prefixed with the program's name, and escaped. */
#pragma once

#include "common/base/err.h"

PRINTF_LIKE(1) void say(const char *fmt, ...);

/* Says what went wrong and returns status, for `return say_failure(&err, 1);` in main(). */
int say_failure(const struct err *err, int status);
