/* The one use of toml++, which is C++: Debian has no TOML library for C. */
#pragma once

#include <stddef.h>

/* Each dot of a key nests a table, and toml++ 3.4 recurses through them with no limit. */
#define TOML_DOTS_MAX 10000

#ifdef __cplusplus
extern "C" {
#endif

/* The same document as JSON, which the caller frees, or NULL if it cannot be read. Then *bad_line
 * is set, if it is not NULL and one line is at fault. */
char *toml_to_json(const char *text, size_t len, size_t *bad_line);

/* One document of two: tables are merged, arrays joined, and of other values over's win. Fails as
 * above. */
char *toml_overlay(const char *under, const char *over, size_t *bad_line);

#ifdef __cplusplus
}
#endif
