#include "vmrun/review/triggers/multimap.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

struct named_row {
	char *name;
	struct multimap_row row;
};

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct named_row *)a)->name, ((const struct named_row *)b)->name);
}

static struct named_row *find(const struct multimap *map, const char *name)
{
	struct named_row **found =
		tfind(&(struct named_row){ .name = (char *)name }, &map->root, compare);

	return found ? *found : NULL;
}

void multimap_add(struct multimap *map, const char *name, const void *value)
{
	struct named_row *entry = find(map, name);

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		entry->name = xstrdup(name);
		if (!tsearch(entry, &map->root, compare))
			abort();
	}
	ARRAY_PUSH(entry->row.values, entry->row.len, value);
}

struct multimap_row multimap_get(const struct multimap *map, const char *name)
{
	const struct named_row *entry = find(map, name);

	return entry ? entry->row : (struct multimap_row){ 0 };
}

static void free_entry(void *data)
{
	struct named_row *entry = data;

	free(entry->name);
	free((void *)entry->row.values);
	free(entry);
}

void multimap_free(struct multimap *map)
{
	tdestroy(map->root, free_entry);
	map->root = NULL;
}
