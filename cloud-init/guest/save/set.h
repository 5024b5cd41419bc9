/* A set of strings that owns them. A zeroed struct is an empty one. */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"

struct set {
	void *root;
};

/* Adds a copy of text. Returns false if the set had it already. */
bool set_add(struct set *set, const char *text);
bool set_has(const struct set *set, const char *text);

/* Appends a line for each string, after prefix. */
void set_print(const struct set *set, const char *prefix, struct buf *out);

void set_free(struct set *set);
