/* Maps a name to a list of borrowed pointers. It is a balanced tree, so no choice of names makes it
 * slow. */
#pragma once

#include <stddef.h>

/* A zeroed struct is empty. */
struct multimap {
	void *root;
};

struct multimap_row {
	const void **values; /* in the order in which they were added */
	size_t len;
};

void multimap_add(struct multimap *map, const char *name, const void *value);
/* The row is empty if nothing was added under name. It is valid until the table changes. */
struct multimap_row multimap_get(const struct multimap *map, const char *name);
void multimap_free(struct multimap *map);
