#include "vmrun/review/triggers/multimap.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

struct named_row {
	char *name;
	struct table_row row;
};

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct named_row *)a)->name, ((const struct named_row *)b)->name);
}

static struct named_row *find(const struct table *table, const char *name)
{
	struct named_row **found =
		tfind(&(struct named_row){ .name = (char *)name }, &table->root, compare);

	return found ? *found : NULL;
}

void table_add(struct table *table, const char *name, size_t value)
{
	struct named_row *entry = find(table, name);

	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		entry->name = xstrdup(name);
		if (!tsearch(entry, &table->root, compare))
			abort();
	}
	entry->row.values = xreallocarray(entry->row.values, entry->row.len + 1, sizeof(value));
	entry->row.values[entry->row.len++] = value;
}

struct table_row table_get(const struct table *table, const char *name)
{
	const struct named_row *entry = find(table, name);

	return entry ? entry->row : (struct table_row){ 0 };
}

static void free_entry(void *data)
{
	struct named_row *entry = data;

	free(entry->name);
	free(entry->row.values);
	free(entry);
}

void table_free(struct table *table)
{
	tdestroy(table->root, free_entry);
	table->root = NULL;
}
