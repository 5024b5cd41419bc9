#include "vmrun/review/draft/last_review.h"

#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "common/record/record.h"

/*
 * In the task's folder: {EXTENT: {BRANCH: COMMIT}, EXTENT_base: {BRANCH: BASE}, EXTENT_submodules:
 * {BRANCH: [PATH]}}. The paths are of the open submodules: the commit that a pointer names can
 * arrive after a review that could not show it.
 */
#define REVIEWED_RECORD "reviewed.json"
#define REVIEWED_FORMAT 1

/* Not the task's own lock, which a running VM holds. */
#define REVIEWED_LOCK "reviewed.lock"
#define REVIEWED_LOCK_TIMEOUT_MS 10000

static const struct {
	const char *commit;
	const char *base;
	const char *submodules;
} keys[] = {
	[REVIEWED_PART] = { "partial", "partial_base", "partial_submodules" },
	[REVIEWED_LISTED] = { "listed", "listed_base", "listed_submodules" },
	[REVIEWED_WHOLE] = { "whole", "whole_base", "whole_submodules" },
};

static json_t *load(const char *path, struct err *err)
{
	json_t *record = record_read(path, REVIEWED_FORMAT, err);

	return !record && err->code == ENOENT ? json_object() : record;
}

static const char *get(const json_t *record, const char *key, const char *branch)
{
	return json_string_value(json_object_get(json_object_get(record, key), branch));
}

static int set(json_t *record, const char *key, const char *branch, json_t *value)
{
	if (!json_object_get(record, key))
		json_object_set_new(record, key, json_object());
	return json_object_set_new(json_object_get(record, key), branch, value);
}

static json_t *list_open(const struct submodule_list *submodules)
{
	json_t *paths = json_array();

	for (size_t i = 0; i < submodules->len; i++)
		if (submodules->items[i].state == SUBMODULE_OPEN)
			json_array_append_new(paths, record_string(submodules->items[i].path));
	return paths;
}

static void close_unreviewed(struct draft *draft, const json_t *by_branch)
{
	AUTO(strv_free) struct strv shown = { 0 };

	record_get_strings(by_branch, draft->branch, &shown);
	for (size_t i = 0; i < draft->submodules.len; i++) {
		struct submodule *sub = &draft->submodules.items[i];

		if (sub->state == SUBMODULE_OPEN && !strv_contains(&shown, sub->path))
			sub->state = SUBMODULE_UNREVIEWED;
	}
}

int last_review_restore(struct draft *draft, enum review_extent extent, struct err *err)
{
	AUTO_FREE char *path = task_path(&draft->task, REVIEWED_RECORD);
	json_auto_t *record = load(path, err);
	const char *commit = get(record, keys[extent].commit, draft->branch);
	const char *base = get(record, keys[extent].base, draft->branch);

	if (!commit)
		return record ? 0 : -1;
	if ((base ? draft_set_tip_and_base(draft, commit, base, err)
		  : draft_set_tip(draft, commit, err)) == 0) {
		close_unreviewed(draft, json_object_get(record, keys[extent].submodules));
		return 1;
	}
	err_wrap(err, "cannot read what was last reviewed");
	return err_hint(err, "Remove %s, and review again.", path);
}

int last_review_write(const struct draft *draft, enum review_extent extent, struct err *err)
{
	AUTO_FREE char *lock_path = task_path(&draft->task, REVIEWED_LOCK);
	AUTO_FREE char *path = task_path(&draft->task, REVIEWED_RECORD);
	AUTO_FD int lock = file_lock(lock_path, LOCK_EX, REVIEWED_LOCK_TIMEOUT_MS, err);
	json_auto_t *record = lock < 0 ? NULL : load(path, err);
	json_auto_t *before = json_deep_copy(record);

	if (!record)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(keys) && i <= extent; i++)
		if (set(record, keys[i].commit, draft->branch, json_string(draft->tip)) < 0 ||
		    set(record, keys[i].base, draft->branch, json_string(draft->base)) < 0 ||
		    set(record, keys[i].submodules, draft->branch, list_open(&draft->submodules)) <
			    0)
			return err_set(err, "cannot note branch %s in %s", draft->branch, path);
	if (json_equal(record, before))
		return file_sync_parent(path, err);
	return record_write(path, REVIEWED_FORMAT, record, err);
}
