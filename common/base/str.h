/* Comparing C strings and paths. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool str_eq(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* Returns what follows prefix in text, or NULL if text does not start with it. */
static inline const char *str_after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) == 0 ? text + len : NULL;
}

static inline bool str_ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text);
	size_t suffix_len = strlen(suffix);

	return len >= suffix_len && str_eq(text + len - suffix_len, suffix);
}

/* How many lower-case hexadecimal digits text starts with. */
static inline size_t str_hex_len(const char *text)
{
	return strspn(text, "0123456789abcdef");
}

/* Whether path is dir or lies under it, going by the text alone. */
static inline bool path_is_within(const char *path, const char *dir)
{
	const char *rest = str_after(path, dir);

	return rest && (*rest == '/' || *rest == '\0' || str_eq(dir, "/"));
}
