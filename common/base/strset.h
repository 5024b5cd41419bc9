/* A set of owned strings, for when strv_contains() would be slow. A zeroed struct is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/buf.h"

struct strset {
	void *root;
	size_t len;
};

/* Adds a copy of text. Returns false if it was there already. */
bool strset_add(struct strset *set, const char *text);
bool strset_has(const struct strset *set, const char *text);

/* Appends a line for each string, in order, after prefix. */
void strset_print(const struct strset *set, const char *prefix, struct buf *out);

void strset_free(struct strset *set);
