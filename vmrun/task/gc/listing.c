#include "vmrun/task/gc/listing.h"

#include <string.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/units.h"
#include "vmrun/state/store/events.h"

#define NAMES_SHOWN_MAX 3

static int compare(const void *left, const void *right)
{
	const struct catalog_entry *a = *(const struct catalog_entry *const *)left;
	const struct catalog_entry *b = *(const struct catalog_entry *const *)right;

	if (!a->names.len != !b->names.len)
		return a->names.len ? -1 : 1;
	if (!a->names.len && a->manifest.built_s != b->manifest.built_s)
		return a->manifest.built_s > b->manifest.built_s ? -1 : 1;
	return strcmp(catalog_label(a), catalog_label(b));
}

/* Ends in NULL. The caller frees the array. */
static const struct catalog_entry **in_order(const struct catalog *catalog)
{
	const size_t size = sizeof(const struct catalog_entry *);
	const struct catalog_entry **entries = xcalloc(catalog->len + 1, size);
	size_t count = 0;

	for (size_t i = 0; i < catalog->len; i++)
		if (catalog_is_listed(&catalog->items[i]))
			entries[count++] = &catalog->items[i];
	qsort(entries, count, size, compare);
	return entries;
}

static char *describe_name(const struct catalog_entry *entry)
{
	if (entry->names.len == 0)
		return xasprintf("(%s)", entry->manifest.name ?: "unreadable");
	return strv_join(&entry->names, ", ");
}

static void add_users(struct buf *text, const char *kind, const struct strv *names)
{
	if (names->len == 0)
		return;
	buf_puts(text, text->len > 0 ? "; " : "");
	if (names->len > NAMES_SHOWN_MAX) {
		buf_printf(text, "%zu %ss", names->len, kind);
		return;
	}
	buf_printf(text, "%s%s", kind, plural(names->len));
	for (size_t i = 0; i < names->len; i++)
		buf_printf(text, "%s %s", i > 0 ? "," : "", names->items[i]);
}

static void add_row(const struct catalog *catalog, const struct catalog_entry *entry,
		    struct strv *cells)
{
	uint64_t now_s = time(NULL);
	uint64_t age_s = now_s - MIN(entry->manifest.built_s ?: entry->used_s, now_s);
	AUTO(strv_free) struct strv tasks = { 0 };
	AUTO(strv_free) struct strv images = { 0 };
	AUTO(buf_free) struct buf users = { 0 };
	uint64_t bytes;

	catalog_base(entry, &bytes);
	catalog_users(catalog, entry, &tasks, &images);
	add_users(&users, "task", &tasks);
	add_users(&users, "image", &images);
	strv_push_owned(cells, describe_name(entry));
	strv_extend(cells, ARGV(entry->id, units_size(bytes).text,
				units_duration(age_s * 1000).text, users.data ?: "-"));
}

void listing_cells(const struct catalog *catalog, struct strv *cells)
{
	AUTO_FREE const struct catalog_entry **entries = in_order(catalog);

	strv_extend(cells, ARGV("NAME", "ID", "SIZE", "AGE", "USED BY"));
	for (size_t i = 0; entries[i]; i++)
		add_row(catalog, entries[i], cells);
}

static json_t *entry_json(const struct catalog *catalog, const struct catalog_entry *entry)
{
	AUTO(strv_free) struct strv tasks = { 0 };
	AUTO(strv_free) struct strv images = { 0 };
	uint64_t bytes;
	const struct catalog_entry *base = catalog_base(entry, &bytes);

	catalog_users(catalog, entry, &tasks, &images);
	return json_pack(
		"{so so so so sI sI so so so so}", "id", record_string(entry->id), "names",
		record_strings(&entry->names), "recipe", record_string(entry->manifest.name), "on",
		record_string(base ? base->id : NULL), "bytes", (json_int_t)bytes, "disk_bytes",
		(json_int_t)entry->manifest.disk_bytes, "built",
		events_time(entry->manifest.built_s), "tasks", record_strings(&tasks), "images",
		record_strings(&images), "commit", record_string(entry->manifest.commit));
}

json_t *listing_json(const struct catalog *catalog)
{
	AUTO_FREE const struct catalog_entry **entries = in_order(catalog);
	json_t *array = json_array();

	for (size_t i = 0; entries[i]; i++)
		json_array_append_new(array, entry_json(catalog, entries[i]));
	return array;
}
