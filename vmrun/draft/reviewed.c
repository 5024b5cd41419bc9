#include "vmrun/draft/reviewed.h"

#include <string.h>
#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/os/file.h"
#include "common/record/record.h"

/* In the task's folder: {EXTENT: {BRANCH: COMMIT}}. */
#define REVIEWED_RECORD "reviewed.json"
#define REVIEWED_FORMAT 1

/* Not the task's own lock, which a running VM holds. */
#define REVIEWED_LOCK "reviewed.lock"
#define REVIEWED_LOCK_TIMEOUT_MS 10000

static const char *const keys[] = {
	[REVIEWED_PART] = "partial",
	[REVIEWED_LISTED] = "listed",
	[REVIEWED_WHOLE] = "whole",
};

static json_t *load(const char *path, struct err *err)
{
	json_t *record = record_read(path, REVIEWED_FORMAT, err);

	return !record && err->code == ENOENT ? json_object() : record;
}

int reviewed_read(const struct draft *draft, enum reviewed extent, char commit[OID_HEX_LEN + 1],
		  struct err *err)
{
	AUTO_FREE char *path = task_path(&draft->task, REVIEWED_RECORD);
	json_auto_t *record = load(path, err);
	const json_t *mark = json_object_get(json_object_get(record, keys[extent]), draft->branch);

	if (!record)
		return -1;
	if (!mark)
		return 0;
	if (json_string_length(mark) != OID_HEX_LEN)
		return err_set(err, "%s is damaged; remove it and review again", path);
	memcpy(commit, json_string_value(mark), OID_HEX_LEN + 1);
	return 1;
}

int reviewed_write(const struct draft *draft, enum reviewed extent, struct err *err)
{
	AUTO_FREE char *lock_path = task_path(&draft->task, REVIEWED_LOCK);
	AUTO_FREE char *path = task_path(&draft->task, REVIEWED_RECORD);
	AUTO_FD int lock = file_lock(lock_path, LOCK_EX, REVIEWED_LOCK_TIMEOUT_MS, err);
	json_auto_t *record = lock < 0 ? NULL : load(path, err);
	json_auto_t *before = json_deep_copy(record);

	if (!record)
		return -1;
	for (size_t i = 0; i < ARRAY_LEN(keys) && i <= extent; i++) {
		if (!json_object_get(record, keys[i]))
			json_object_set_new(record, keys[i], json_object());
		if (json_object_set_new(json_object_get(record, keys[i]), draft->branch,
					json_string(draft->tip)) < 0)
			return err_set(err, "cannot note branch %s in %s", draft->branch, path);
	}
	if (json_equal(record, before))
		return file_sync_parent(path, err);
	return record_write(path, REVIEWED_FORMAT, record, err);
}
