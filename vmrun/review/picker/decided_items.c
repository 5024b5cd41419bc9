#include "vmrun/review/picker/decided_items.h"

#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "vmrun/review/picker/items.h"
#include "vmrun/state/work/work.h"

/* In the task's folder: {COMMIT: {ITEM: true}}, for the commits that have items left. */
#define DECIDED_RECORD "decided.json"
#define DECIDED_FORMAT 1

/* Not the task's own lock, which a running VM holds. */
#define DECIDED_LOCK "decided.lock"
#define DECIDED_LOCK_TIMEOUT_MS 10000

/* The part ID.N is decided with its hunk ID. */
static bool is_decided(const json_t *decided, const struct item *item)
{
	AUTO_FREE char *whole = xstrndup(item->id, strcspn(item->id, "."));

	return json_object_get(decided, item->id) || json_object_get(decided, whole);
}

static bool all_are_decided(struct pick *pick, const json_t *decided)
{
	for (size_t i = 0; i < pick->len; i++) {
		/* Earlier picks may have decided it part by part. */
		if (!is_decided(decided, &pick->items[i]) && pick_can_split(pick, i))
			pick_split(pick, i);
		if (!is_decided(decided, &pick->items[i]))
			return false;
	}
	return true;
}

/* Adds this pick's choices to the record. Returns 1 if no item is left, 0 if any is, or -1. */
static int add_choices(struct pick *pick, struct err *err)
{
	const struct draft *draft = pick->draft;
	AUTO_FREE char *lock_path = task_path(&draft->task, DECIDED_LOCK);
	AUTO_FREE char *path = task_path(&draft->task, DECIDED_RECORD);
	AUTO_FD int lock = file_lock(lock_path, LOCK_EX, DECIDED_LOCK_TIMEOUT_MS, err);
	json_auto_t *record = NULL;
	json_t *decided;

	if (lock < 0)
		return -1;
	/* An unreadable record is replaced: forgetting a choice only keeps the task for longer. */
	record = record_read(path, DECIDED_FORMAT, err) ?: json_object();
	if (!json_object_get(record, draft->tip))
		json_object_set_new(record, draft->tip, json_object());
	decided = json_object_get(record, draft->tip);
	for (const struct item *item = pick->items; item < pick->items + pick->len; item++)
		if (item_is_taken(item) || item->choice == CHOICE_DROP)
			json_object_set_new(decided, item->id, json_true());
	return all_are_decided(pick, decided) ? 1 : record_write(path, DECIDED_FORMAT, record, err);
}

/* A stash keeps its index and untracked files in other commits, which a pick does not show. */
static bool is_stash(const char *branch)
{
	return str_after(branch, "saved/") && strstr(branch, "stash");
}

static int mark_picked(const struct draft *draft, bool complete, struct err *err)
{
	AUTO(ref_list_free) struct ref_list commits = { 0 };

	ref_list_push(&commits, draft->branch, draft->tip);
	if (submodules_list_saved(draft, &commits, err) < 0)
		return -1;
	for (size_t i = 0; i < commits.len; i++)
		if (work_mark_picked(&draft->task, commits.items[i].oid, complete, err) < 0)
			return -1;
	return 0;
}

int decided_items_record(struct pick *pick, struct err *err)
{
	const struct draft *draft = pick->draft;
	int complete = add_choices(pick, err);

	if (complete < 0 || mark_picked(draft, complete && !is_stash(draft->branch), err) < 0)
		return err_wrap(err, "cannot record that %s was picked", draft->task.name);
	return 0;
}
