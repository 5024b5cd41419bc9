#include "vmrun/state/work/commit_set.h"

#include "common/base/alloc.h"
#include "common/base/cursor.h"
#include "common/base/strv.h"
#include "common/wire/git.h"
#include "common/wire/saves.h"

int commit_set_open_objects(const struct project *project, const char *task, git_odb **out,
			    struct err *err)
{
	AUTO_FREE char *path = project_task_objects(project, task);

	if (libgit_init(err) < 0)
		return -1;
	return git_odb_open(out, path) < 0 ? err_git(err, "cannot open %s", path) : 0;
}

bool commit_exists(git_odb *objects, const char *id)
{
	git_oid oid;

	return git_oid_fromstr(&oid, id) == 0 && git_odb_exists(objects, &oid);
}

static bool is_text(struct cursor bytes, const char *text)
{
	return bytes.left == strlen(text) && memcmp(bytes.at, text, bytes.left) == 0;
}

/* From the raw text, since libgit2 refuses some commits that git takes. */
static void read_commit(struct cursor text, struct strv *parents, bool *is_journal_entry)
{
	struct cursor line, key;

	while (cursor_until(&text, '\n', &line) && line.left > 0)
		if (cursor_until(&line, ' ', &key) && is_text(key, "parent") &&
		    line.left == OID_HEX_LEN)
			strv_push_owned(parents, xstrndup(line.at, line.left));
	*is_journal_entry =
		cursor_until(&text, '\n', &line) && is_text(line, SAVES_JOURNAL_SUBJECT);
}

static int visit(struct commit_set *commits, git_odb *objects, const char *id, struct strv *queue,
		 struct err *err)
{
	AUTO(git_odb_object_free_ptr) git_odb_object *object = NULL;
	bool is_journal_entry;
	git_oid oid;
	int result;

	if (commit_set_has(commits, id) || git_oid_fromstr(&oid, id) < 0)
		return 0;
	result = git_odb_read(&object, objects, &oid);
	if (result < 0)
		return result == GIT_ENOTFOUND ? 0 : err_git(err, "cannot read commit %.12s", id);
	strset_add(&commits->ids, id);
	read_commit(cursor_over(git_odb_object_data(object), git_odb_object_size(object)), queue,
		    &is_journal_entry);
	commits->journal_entries += is_journal_entry;
	return 0;
}

int commit_set_add(struct commit_set *commits, git_odb *objects, const char *tip, struct err *err)
{
	AUTO(strv_free) struct strv queue = { 0 };

	strv_push(&queue, tip);
	for (size_t i = 0; i < queue.len; i++)
		if (visit(commits, objects, queue.items[i], &queue, err) < 0)
			return -1;
	return 0;
}

void commit_set_free(struct commit_set *commits)
{
	strset_free(&commits->ids);
}
