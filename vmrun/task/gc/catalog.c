#include "vmrun/task/gc/catalog.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "images/store/image.h"
#include "images/store/layout.h"
#include "images/store/names.h"
#include "vmrun/state/store/known_stores.h"
#include "vmrun/state/store/task.h"

static struct catalog_entry *find_id(const struct catalog *catalog, const char *id)
{
	for (size_t i = 0; id && i < catalog->len; i++)
		if (str_eq(catalog->items[i].id, id))
			return &catalog->items[i];
	return NULL;
}

static bool is_built_on(const struct catalog_entry *above, const struct catalog_entry *below)
{
	while (above && above != below)
		above = above->parent;
	return above != NULL;
}

static int read_entries(const char *data_dir, struct catalog *catalog, struct err *err)
{
	AUTO(strv_free) struct strv ids = { 0 };

	if (layout_list(data_dir, &ids, err) < 0)
		return -1;
	catalog->items = xcalloc(ids.len + 1, sizeof(*catalog->items));
	for (size_t i = 0; i < ids.len; i++) {
		AUTO_FREE char *dir = layout_path(data_dir, ids.items[i]);
		struct catalog_entry *entry = &catalog->items[catalog->len];
		struct err ignored;
		struct stat st;

		manifest_read(dir, &entry->manifest, &ignored);
		if (stat(dir, &st) < 0 || !S_ISDIR(st.st_mode)) {
			manifest_free(&entry->manifest);
			continue;
		}
		entry->id = xstrdup(ids.items[i]);
		entry->bytes = dir_usage(dir);
		entry->used_s = st.st_mtime;
		catalog->len++;
	}
	return 0;
}

static void link_parents(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->len; i++) {
		struct catalog_entry *entry = &catalog->items[i];
		struct catalog_entry *parent = find_id(catalog, entry->manifest.parent);

		/*
		 * Damaged records could make a cycle, in which a walk up the parents would never
		 * end.
		 */
		if (parent && !is_built_on(parent, entry)) {
			entry->parent = parent;
			parent->child_count++;
			parent->is_under_project |=
				entry->manifest.project && !parent->manifest.project;
		}
	}
}

static int read_names(const char *data_dir, struct catalog *catalog, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO_FREE char *prefix = NULL;
	struct base_recipe recipe;

	if (base_recipe_load(&recipe, err) < 0 || names_list(data_dir, &names, err) < 0)
		return -1;
	prefix = layout_id_prefix(&recipe);
	for (size_t i = 0; i < catalog->len; i++)
		if (str_after(catalog->items[i].id, prefix))
			strv_push(&catalog->items[i].names, IMAGE_DEFAULT);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *id = names_get(data_dir, names.items[i]);
		struct catalog_entry *entry = find_id(catalog, id);

		if (entry)
			strv_push(&entry->names, names.items[i]);
	}
	return 0;
}

static int read_tasks(const char *state_dir, bool is_ours, struct catalog *catalog, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (task_list(state_dir, &names, err) < 0)
		return -1;
	for (size_t i = 0; catalog->len > 0 && i < names.len; i++) {
		AUTO(task_free) struct task task = { 0 };
		struct catalog_entry *entry;

		if (task_read(state_dir, names.items[i], &task, err) < 0 && err->code != ENOENT)
			return -1;
		entry = find_id(catalog, task.vm.image);
		if (entry && task.state != TASK_DISCARDED)
			strv_push_owned(&entry->tasks,
					is_ours ? xstrdup(task.name)
						: xasprintf("%s (in %s)", task.name, state_dir));
	}
	return 0;
}

static void read_other_stores(const struct places *places, struct catalog *catalog)
{
	AUTO(strv_free) struct strv state_dirs = { 0 };
	struct err err;

	if (known_stores_list_others(places, &state_dirs, &err) < 0)
		str_replace(&catalog->other_store_error, err.text);
	for (size_t i = 0; i < state_dirs.len; i++)
		if (read_tasks(state_dirs.items[i], false, catalog, &err) < 0)
			str_replace(&catalog->other_store_error, err.text);
}

int catalog_read(const struct places *places, struct catalog *out, struct err *err)
{
	if (read_entries(places->data, out, err) < 0)
		return -1;
	link_parents(out);
	if (read_names(places->data, out, err) < 0)
		return -1;
	if (read_tasks(places->state, true, out, err) < 0)
		return err_wrap(err, CATALOG_CANNOT_TELL);
	read_other_stores(places, out);
	return 0;
}

struct catalog_entry *catalog_find(const struct catalog *catalog, const char *word)
{
	for (size_t i = 0; i < catalog->len; i++)
		if (strv_contains(&catalog->items[i].names, word))
			return &catalog->items[i];
	return find_id(catalog, word);
}

bool catalog_is_listed(const struct catalog_entry *entry)
{
	return entry->names.len > 0 || entry->tasks.len > 0 || entry->child_count == 0 ||
	       entry->is_under_project || entry->manifest.kind == IMAGE_BASE ||
	       entry->manifest.kind == IMAGE_IMPORTED;
}

const struct catalog_entry *catalog_base(const struct catalog_entry *entry, uint64_t *bytes)
{
	*bytes = 0;
	do {
		*bytes += entry->bytes;
		entry = entry->parent;
	} while (entry && !catalog_is_listed(entry));
	return entry;
}

const char *catalog_label(const struct catalog_entry *entry)
{
	return entry->names.len > 0 ? entry->names.items[0] : entry->id;
}

void catalog_users(const struct catalog *catalog, const struct catalog_entry *entry,
		   struct strv *tasks, struct strv *images)
{
	for (size_t i = 0; i < catalog->len; i++) {
		const struct catalog_entry *user = &catalog->items[i];

		if (!is_built_on(user, entry))
			continue;
		strv_extend(tasks, strv_array(&user->tasks));
		if (user != entry && catalog_is_listed(user))
			strv_push(images, catalog_label(user));
	}
	strv_sort(tasks);
	strv_sort(images);
}

void catalog_free(struct catalog *catalog)
{
	for (size_t i = 0; i < catalog->len; i++) {
		free(catalog->items[i].id);
		manifest_free(&catalog->items[i].manifest);
		strv_free(&catalog->items[i].names);
		strv_free(&catalog->items[i].tasks);
	}
	free(catalog->items);
	free(catalog->other_store_error);
	*catalog = (struct catalog){ 0 };
}
