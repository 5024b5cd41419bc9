/*
 * Whoever adds a user to an image, be it a task, a name or a layer, has the image open meanwhile.
 * So a catalog that is read after the image has been locked shows all of its users.
 */
#include "vmrun/task/gc/images.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "images/store/layout.h"
#include "images/store/names.h"
#include "images/store/stage.h"
#include "vmrun/state/store/known_stores.h"
#include "vmrun/task/gc/catalog.h"
#include "vmrun/task/standby/pool.h"

#define USERS_SHOWN_MAX 8

static void mention(struct buf *text, const char *kind, const struct strv *names)
{
	for (size_t i = 0; i < MIN(names->len, (size_t)USERS_SHOWN_MAX); i++)
		buf_printf(text, "%s%s %s", text->len > 0 ? ", " : "", kind, names->items[i]);
	if (names->len > USERS_SHOWN_MAX)
		buf_printf(text, " and %zu more", names->len - USERS_SHOWN_MAX);
}

/* Fails with EBUSY if a task, an image or a name uses entry. The name own (or NULL) is excepted. */
static int check_unused(const struct catalog *catalog, const struct catalog_entry *entry,
			const char *own, struct err *err)
{
	AUTO(strv_free) struct strv tasks = { 0 };
	AUTO(strv_free) struct strv images = { 0 };
	AUTO(buf_free) struct buf users = { 0 };

	catalog_users(catalog, entry, &tasks, &images);
	for (size_t i = 0; i < entry->names.len; i++)
		if (!own || !str_eq(entry->names.items[i], own))
			strv_push(&images, entry->names.items[i]);
	mention(&users, "task", &tasks);
	mention(&users, "image", &images);
	if (users.len == 0)
		return 0;
	err_format(err, EBUSY, "it is used by %s", users.data);
	if (tasks.len > 0)
		return err_hint(err, "A task lets go of its image with: vmrun discard TASK");
	return err_hint(err,
			"Remove those first. 'vmrun image prune' takes all that have no name.");
}

/* An image whose record is damaged, or is from a newer vmrun, may be built on any other. */
static int check_all_known(const struct catalog *catalog, struct err *err)
{
	for (size_t i = 0; i < catalog->len; i++) {
		const char *id = catalog->items[i].id;

		if (catalog->items[i].manifest.name)
			continue;
		err_set(err, "the record of the image %s cannot be read", id);
		return err_hint(err, "Remove that one first: vmrun image rm %s", id);
	}
	return 0;
}

static int check_removable(const struct places *places, const char *id, const char *name,
			   struct err *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	const struct catalog_entry *entry;

	if (catalog_read(places, &catalog, err) < 0)
		return -1;
	entry = catalog_find(&catalog, id);
	if (!entry) {
		err_format(err, ENOENT, "it has just been removed");
		return -1;
	}
	if (check_unused(&catalog, entry, name, err) < 0)
		return -1;
	if (catalog.other_store_error)
		return err_set(err, CATALOG_CANNOT_TELL ": %s", catalog.other_store_error);
	return entry->manifest.name ? check_all_known(&catalog, err) : 0;
}

/* Moves the image into a staging folder first, so that a kill leaves no half of an image. */
static int erase(const char *data_dir, const char *id, const char *name, struct err *err)
{
	AUTO(stage_close) struct stage stage = { 0 };
	AUTO_FREE char *dir = layout_path(data_dir, id);
	AUTO_FREE char *named = name ? names_get(data_dir, name) : NULL;
	AUTO_FREE char *target = NULL;

	if (stage_open(data_dir, id, &stage, err) < 0 ||
	    (named && str_eq(named, id) && names_remove(data_dir, name, err) < 0))
		return -1;
	target = xasprintf("%s/%s", stage.dir, id);
	if (rename(dir, target) < 0)
		return err_sys(err, "cannot move %s", dir);
	return file_sync_parent(dir, err);
}

/* err->code is EBUSY if it is in use, and ENOENT if it has gone. */
static int remove_entry(const struct gc *gc, const struct catalog_entry *entry, const char *name,
			struct err *err)
{
	AUTO_FREE char *dir = layout_path(gc->places->data, entry->id);
	AUTO_FD int lock = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (lock < 0)
		return err_sys(err, "cannot open %s", dir);
	if (flock(lock, LOCK_EX | LOCK_NB) < 0) {
		err_format(err, EBUSY, "a VM, a launch or a build is using it");
		return err_hint(err, "Try again when that has ended.");
	}
	if (known_stores_check_no_order(gc->places, err) < 0)
		return -1;
	if (!gc->dry_run && (check_removable(gc->places, entry->id, name, err) < 0 ||
			     erase(gc->places->data, entry->id, name, err) < 0))
		return -1;
	gc->report(gc->context, "image", entry->id, entry->bytes);
	if (entry->parent)
		entry->parent->child_count--;
	return 0;
}

/* Returns 1 if it removed entry, or 0 if that is in use or already gone. */
static int try_remove(const struct gc *gc, const struct catalog_entry *entry, struct err *err)
{
	if (remove_entry(gc, entry, NULL, err) == 0)
		return 1;
	if (err->code == EBUSY || err->code == ENOENT)
		return 0;
	return err_wrap(err, "cannot remove the image %s", entry->id);
}

/* Removes entry and then its parents, up to the first that is named, used or recent. */
static int remove_unwanted(const struct gc *gc, const struct catalog_entry *entry, uint64_t idle_s,
			   struct err *err)
{
	int removed = 1;

	for (; removed > 0 && entry; entry = entry->parent) {
		if (entry->names.len > 0 || entry->tasks.len > 0 || entry->child_count > 0 ||
		    !entry->manifest.name ||
		    (idle_s > 0 && entry->used_s + idle_s > (uint64_t)time(NULL)))
			break;
		removed = try_remove(gc, entry, err);
	}
	return removed < 0 ? -1 : 0;
}

static bool is_spare_layer(const struct catalog_entry *entry)
{
	return entry->manifest.project && entry->tasks.len == 0 && entry->child_count == 0;
}

/* Removes a project's layer, and the one that it updates, but not the image below. */
static int remove_project_layer(const struct gc *gc, const struct catalog_entry *entry,
				struct err *err)
{
	int removed = 1;

	for (; removed > 0 && entry && is_spare_layer(entry); entry = entry->parent)
		removed = try_remove(gc, entry, err);
	return removed < 0 ? -1 : 0;
}

/* Standby VMs hold no work. A VM whose description cannot be read may be on any image. */
static int end_standby_vms_on(const struct gc *gc, const char *image_id, struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };

	if (!gc->dry_run && pool_open_if_used(gc->places, &pool, err) < 0)
		return -1;
	for (size_t i = 0; i < pool.len; i++) {
		struct vm *vm = &pool.vms[i];

		if (str_eq(vm->spec.image ?: image_id, image_id) && pool_end(vm, err) < 0)
			return -1;
	}
	return 0;
}

int images_remove(const struct gc *gc, const char *word, struct err *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	const struct catalog_entry *entry;
	const char *name;

	if (catalog_read(gc->places, &catalog, err) < 0)
		return -1;
	entry = catalog_find(&catalog, word);
	if (!entry) {
		err_format(err, ENOENT, "there is no image named '%s'", word);
		return err_hint(err, "See them with: vmrun image ls");
	}
	if (entry->names.len > 1 && !str_eq(word, entry->id) && !str_eq(word, IMAGE_DEFAULT))
		return names_remove(gc->places->data, word, err);
	name = entry->names.len == 1 ? entry->names.items[0] : word;
	/* The first check is only for its better message: a running task holds the lock too. */
	if (check_unused(&catalog, entry, name, err) < 0 ||
	    end_standby_vms_on(gc, entry->id, err) < 0 || remove_entry(gc, entry, name, err) < 0)
		return err_wrap(err, "cannot remove the image %s", word);
	if (entry->manifest.project)
		return remove_project_layer(gc, entry->parent, err);
	return remove_unwanted(gc, entry->parent, 0, err);
}

int images_prune(const struct gc *gc, uint64_t idle_s, struct err *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	uint64_t leftovers = stage_remove_abandoned(gc->places->data, gc->dry_run);
	AUTO_FREE const struct catalog_entry **leaves = NULL;
	size_t count = 0;

	if (leftovers > 0)
		gc->report(gc->context, "leftovers", LAYOUT_IMAGES, leftovers);
	if (catalog_read(gc->places, &catalog, err) < 0)
		return -1;
	/* List them first: removing an image makes its parent a leaf, and may remove that too. */
	leaves = xcalloc(catalog.len + 1, sizeof(const struct catalog_entry *));
	for (size_t i = 0; i < catalog.len; i++)
		if (catalog.items[i].child_count == 0)
			leaves[count++] = &catalog.items[i];
	for (size_t i = 0; i < count; i++)
		if (remove_unwanted(gc, leaves[i], idle_s, err) < 0)
			return -1;
	return 0;
}

static int by_last_use(const void *left, const void *right)
{
	const struct catalog_entry *a = *(const struct catalog_entry *const *)left;
	const struct catalog_entry *b = *(const struct catalog_entry *const *)right;

	return (a->used_s < b->used_s) - (a->used_s > b->used_s);
}

/* The most recently used come first, and NULL last. The caller frees the array. */
static const struct catalog_entry **list_spare_layers(const struct catalog *catalog)
{
	const size_t size = sizeof(const struct catalog_entry *);
	const struct catalog_entry **spare = xcalloc(catalog->len + 1, size);
	size_t count = 0;

	for (size_t i = 0; i < catalog->len; i++)
		if (is_spare_layer(&catalog->items[i]))
			spare[count++] = &catalog->items[i];
	qsort(spare, count, size, by_last_use);
	return spare;
}

int images_remove_orphans(const struct gc *gc, const struct strv *going, struct err *err)
{
	AUTO(catalog_free) struct catalog catalog = { 0 };
	AUTO_FREE const struct catalog_entry **spare = NULL;

	if (catalog_read(gc->places, &catalog, err) < 0)
		return -1;
	spare = list_spare_layers(&catalog);
	for (size_t i = 0; spare[i]; i++) {
		const char *project = spare[i]->manifest.project;

		if ((strv_contains(going, project) || !file_exists(project)) &&
		    remove_project_layer(gc, spare[i], err) < 0)
			return -1;
	}
	return 0;
}

static void report_nothing(void *context, const char *kind, const char *name, uint64_t bytes)
{
	(void)context, (void)kind, (void)name, (void)bytes;
}

int images_bound_project(const struct places *places, const char *project_dir, struct err *err)
{
	const struct gc gc = { .places = places, .report = report_nothing };
	AUTO(catalog_free) struct catalog catalog = { 0 };
	AUTO_FREE const struct catalog_entry **spare = NULL;
	uint64_t bytes = 0;
	size_t count = 0;

	if (catalog_read(places, &catalog, err) < 0)
		return -1;
	spare = list_spare_layers(&catalog);
	for (size_t i = 0; spare[i]; i++) {
		const struct catalog_entry *parent = spare[i]->parent;

		if (!str_eq(spare[i]->manifest.project, project_dir))
			continue;
		bytes += spare[i]->bytes + (parent && parent->manifest.project ? parent->bytes : 0);
		if ((++count > IMAGES_SPARE_LAYERS_MAX || bytes > IMAGES_SPARE_BYTES_MAX) &&
		    remove_project_layer(&gc, spare[i], err) < 0)
			return -1;
	}
	return 0;
}
