#include "vmrun/review/picker/progress.h"

#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "vmrun/review/picker/items.h"

#define FORMAT 1

static char *record_path(const struct progress *progress)
{
	return xasprintf("%s/pick.json", progress->dir);
}

char *progress_editor_dir(const struct progress *progress)
{
	return xasprintf("%s/edit", progress->dir);
}

static int take_lock(const struct draft *draft, struct progress *progress, struct err *err)
{
	AUTO_FREE char *lock = NULL;
	git_oid id;

	/* The guest chose the branch's name, so it is no part of a path. */
	if (git_odb_hash(&id, draft->branch, strlen(draft->branch), GIT_OBJECT_BLOB) < 0)
		return err_git(err, "cannot name the pick");
	progress->dir = xasprintf("%s/picks/%s", draft->task.dir, git_oid_tostr_s(&id));
	lock = xasprintf("%s/lock", progress->dir);
	if (dir_make(progress->dir, 0700, err) < 0)
		return -1;
	progress->lock = file_lock(lock, LOCK_EX, 0, err);
	if (progress->lock < 0 && err->code == EWOULDBLOCK) {
		err_set(err, "another pick of %s/%s is open", draft->task.name, draft->branch);
		return err_hint(err, "Finish that one, or quit it with q: its choices are kept.");
	}
	return progress->lock < 0 ? -1 : 0;
}

int progress_open(const struct draft *draft, bool restart, struct progress *out, struct err *err)
{
	AUTO_FREE char *path = NULL;
	json_int_t last_commit;

	if (take_lock(draft, out, err) < 0 || notes_open(out->dir, &out->notes, err) < 0)
		return -1;
	if (restart)
		return progress_forget(out, err);
	path = record_path(out);
	out->record = record_read(path, FORMAT, err);
	if (!out->record)
		return err->code == ENOENT ? 0 : err_hint(err, "To start again, add --restart.");
	out->commit = record_get_string(out->record, "commit");
	out->reviewed = record_get_string(out->record, "reviewed");
	record_get_strings(out->record, "accepted", &out->accepted);
	last_commit = json_integer_value(json_object_get(out->record, "last_commit"));
	if (last_commit >= 1 && last_commit <= PICK_COMMITS_MAX)
		out->last_commit = (int)last_commit;
	return 0;
}

void progress_free(struct progress *progress)
{
	free(progress->dir);
	close_fd(&progress->lock);
	free(progress->commit);
	free(progress->reviewed);
	strv_free(&progress->accepted);
	notes_free(&progress->notes);
	json_decref(progress->record);
}

/* Returns false if a choice or an edit was lost. */
static bool restore_item(struct pick *pick, const json_t *saved)
{
	json_int_t choice = json_integer_value(json_object_get(saved, "choice"));
	AUTO_FREE char *edit = record_get_string(saved, "edit");
	ssize_t index = pick_find(pick, json_string_value(json_object_get(saved, "id")) ?: "");
	struct err ignored;

	if (index < 0)
		return choice == CHOICE_UNDECIDED && !edit;
	/* Without its edit, the choice would take what the user had cut out. */
	if (choice < CHOICE_DROP || choice > PICK_COMMITS_MAX ||
	    (edit && pick_edit(pick, index, edit, strlen(edit), &ignored) < 0))
		return false;
	pick->items[index].choice = (int)choice;
	return true;
}

size_t progress_restore(const struct progress *progress, struct pick *pick)
{
	const json_t *items = json_object_get(progress->record, "items");
	const json_t *messages = json_object_get(progress->record, "messages");
	size_t lost = 0;

	for (size_t i = 0; i < json_array_size(items); i++)
		lost += !restore_item(pick, json_array_get(items, i));
	for (size_t commit = 1; commit <= PICK_COMMITS_MAX; commit++) {
		free(pick->messages[commit]);
		pick->messages[commit] = record_string_value(json_array_get(messages, commit - 1));
	}
	return lost;
}

static json_t *items_json(const struct pick *pick)
{
	json_t *array = json_array();

	for (const struct item *item = pick->items; item < pick->items + pick->len; item++) {
		AUTO_FREE char *edit = item->edit ? xstrndup(item->edit, item->edit_len) : NULL;
		/* A part is always saved: restoring it splits its hunk again. */
		bool is_part = strchr(item->id, '.');

		if (item->choice != CHOICE_UNDECIDED || edit || is_part)
			json_array_append_new(array,
					      json_pack("{ss si so}", "id", item->id, "choice",
							item->choice, "edit", record_string(edit)));
	}
	return array;
}

int progress_save(struct progress *progress, const struct pick *pick, struct err *err)
{
	AUTO_FREE char *path = record_path(progress);
	json_auto_t *record = json_object();
	json_t *messages = json_array();

	for (size_t commit = 1; commit <= PICK_COMMITS_MAX; commit++)
		json_array_append_new(messages, record_string(pick->messages[commit]));
	json_object_set_new(record, "branch", record_string(pick->draft->branch));
	json_object_set_new(record, "commit", json_string(pick->draft->tip));
	json_object_set_new(record, "reviewed", record_string(progress->reviewed));
	json_object_set_new(record, "last_commit", json_integer(progress->last_commit));
	json_object_set_new(record, "accepted", record_strings(&progress->accepted));
	json_object_set_new(record, "items", items_json(pick));
	json_object_set_new(record, "messages", messages);
	if (record_write(path, FORMAT, record, err) < 0)
		return err_wrap(err, "cannot save your choices");
	return notes_save(&progress->notes, pick, err);
}

int progress_forget(const struct progress *progress, struct err *err)
{
	AUTO_FREE char *path = record_path(progress);
	AUTO_FREE char *editor_dir = progress_editor_dir(progress);

	return dir_remove(editor_dir, err) < 0 ? -1 : dir_remove_synced(path, err);
}

static char *fingerprint(const struct item *item)
{
	const struct side *side = &item->change->new;

	return xasprintf("%06o %s %s", side->mode, git_oid_tostr_s(&side->id), item_path(item));
}

void progress_accept(struct progress *progress, const struct item *item)
{
	strv_push_owned(&progress->accepted, fingerprint(item));
}

bool progress_needs_yes(const struct progress *progress, const struct item *item)
{
	AUTO_FREE char *key = item->finding ? fingerprint(item) : NULL;

	return key && !strv_contains(&progress->accepted, key);
}
