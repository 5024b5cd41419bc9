#include "vmrun/draft/reviewed.h"

#include <string.h>
#include <sys/file.h>

#include "common/os/file.h"
#include "common/record/record.h"

/* In the task's folder: {"whole": {BRANCH: COMMIT}, "partial": {BRANCH: COMMIT}}. */
#define REVIEWED_RECORD "reviewed.json"
#define REVIEWED_FORMAT 1

/* Not the task's own lock, which a running VM holds. */
#define REVIEWED_LOCK "reviewed.lock"
#define REVIEWED_LOCK_TIMEOUT_MS 10000

static json_t *load(const char *path, struct err *err)
{
	json_t *record = record_read(path, REVIEWED_FORMAT, err);

	return !record && err->code == ENOENT ? json_pack("{s{}s{}}", "whole", "partial") : record;
}

static int read_mark(const struct draft *draft, const char *kind, char commit[OID_HEX_LEN + 1],
		     struct err *err)
{
	AUTO_FREE char *path = task_path(&draft->task, REVIEWED_RECORD);
	json_auto_t *record = load(path, err);
	const json_t *mark = json_object_get(json_object_get(record, kind), draft->branch);

	if (!record)
		return -1;
	if (!mark)
		return 0;
	if (json_string_length(mark) != OID_HEX_LEN)
		return err_set(err, "%s is damaged; remove it and review again", path);
	memcpy(commit, json_string_value(mark), OID_HEX_LEN + 1);
	return 1;
}

int reviewed_read_whole(const struct draft *draft, char commit[OID_HEX_LEN + 1], struct err *err)
{
	return read_mark(draft, "whole", commit, err);
}

int reviewed_read(const struct draft *draft, char commit[OID_HEX_LEN + 1], struct err *err)
{
	return reviewed_read_whole(draft, commit, err) ?: read_mark(draft, "partial", commit, err);
}

int reviewed_write(const struct draft *draft, bool whole, struct err *err)
{
	AUTO_FREE char *lock_path = task_path(&draft->task, REVIEWED_LOCK);
	AUTO_FREE char *path = task_path(&draft->task, REVIEWED_RECORD);
	AUTO_FD int lock = file_lock(lock_path, LOCK_EX, REVIEWED_LOCK_TIMEOUT_MS, err);
	json_auto_t *record = lock < 0 ? NULL : load(path, err);
	json_t *marks = json_object_get(record, whole ? "whole" : "partial");
	json_auto_t *tip = json_string(draft->tip);

	if (!record)
		return -1;
	if (json_equal(json_object_get(marks, draft->branch), tip))
		return 0;
	if (json_object_set(marks, draft->branch, tip) < 0)
		return err_set(err, "cannot note branch %s in %s", draft->branch, path);
	return record_write(path, REVIEWED_FORMAT, record, err);
}
