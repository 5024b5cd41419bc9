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

/*
 * Appends a value to a malloc'd array, and counts it in len. The room doubles whenever len is a
 * power of two, so no capacity is kept, and the array must be allocated in no other way.
 */
#define ARRAY_PUSH(array, len, ...)                                                                \
	do {                                                                                       \
		if (powerof2(len))                                                                 \
			(array) = xreallocarray(array, 2 * (len) ?: 1, sizeof(*(array)));          \
		(array)[(len)++] = (__VA_ARGS__);                                                  \
	} while (0)
