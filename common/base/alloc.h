/* Allocation that aborts when memory runs out. Sizes that come from input are limited first. */
#pragma once

#include <stddef.h>
#include <sys/param.h> /* MIN, MAX */

#include "common/base/err.h"

#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

#define NEVER_NULL __attribute__((returns_nonnull, warn_unused_result))

/* As their libc namesakes, but they never fail. */
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *ptr, size_t count, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t len);
NEVER_NULL PRINTF_LIKE(1) char *xasprintf(const char *fmt, ...);

/* Frees *field and sets it to a copy of text, or to NULL. */
void str_replace(char **field, const char *text);
