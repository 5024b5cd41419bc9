/* A growable list of owned strings. A zeroed struct is an empty list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A NULL-terminated array of borrowed strings: ARGV("git", "status"). */
#define ARGV(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct strv {
	char **items;
	size_t len;
	size_t cap;
};

/* Adds a copy of text. */
void strv_push(struct strv *list, const char *text);
/* Adds text itself, which must come from malloc. */
void strv_push_owned(struct strv *list, char *text);
/* Adds a copy of each string in a NULL-terminated array. */
void strv_extend(struct strv *list, const char *const *texts);
/* Splits data at each separator, and adds the pieces that are not empty. */
void strv_split(struct strv *list, const char *data, size_t len, char separator);

/* The strings, with separator between them. The caller frees the result. */
char *strv_join(const struct strv *list, const char *separator);
/* Joins the first max strings, as in "a, b and 3 more". The caller frees the result. */
char *strv_join_some(const struct strv *list, size_t max);

bool strv_contains(const struct strv *list, const char *text);
void strv_sort(struct strv *list);
/* The list as a NULL-terminated array, valid until the list changes. */
const char *const *strv_array(const struct strv *list);
void strv_free(struct strv *list);
