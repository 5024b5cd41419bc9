/* Lists of numbers by name. A balanced tree, so no choice of names makes it slow. */
#pragma once

#include <stddef.h>

/* A zeroed struct is an empty one. */
struct table {
	void *root;
};

struct table_row {
	size_t *values; /* in the order of their adding */
	size_t len;
};

void table_add(struct table *table, const char *name, size_t value);
/* The row is empty if nothing was added under name. It is valid until the table changes. */
struct table_row table_get(const struct table *table, const char *name);
void table_free(struct table *table);
