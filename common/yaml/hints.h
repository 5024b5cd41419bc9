/*
 * Common typing mistakes that are valid YAML, and so would be misread in silence. Each error names
 * the fix; callers add the file and the line.
 */
#pragma once

#include "common/base/err.h"

#define HINT_EXCERPT_MAX 60

/* Returned by value, so that a call can stand among printf's arguments. */
struct hint_excerpt {
	char text[HINT_EXCERPT_MAX + sizeof("...")];
};

/* The start of text, escaped to fit in one line of an error. */
struct hint_excerpt hint_excerpt(const char *text);

/* Fails if an unquoted scalar holds a word processor's stand-in for a quote, space or dash. */
int hint_check_plain(const char *text, struct err *err);

/* Fails if text starts like `key:value`. For text that stands where a key should. */
int hint_check_colon(const char *text, struct err *err);
