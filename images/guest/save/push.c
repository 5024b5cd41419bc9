#include "images/guest/save/push.h"

#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/saves.h"
#include "images/guest/save/branch_name.h"
#include "images/guest/save/new_commits.h"
#include "images/guest/save/send_pack.h"

/* Enough to delete every ref and make as many others. */
#define PUSHES_MAX (2 * SAVES_REFS_MAX / PUSH_BATCH_MAX + 1)

static bool is_saved_ref(const char *ref)
{
	return str_after(ref, SAVES_FOLDER) && !str_eq(ref, SAVES_JOURNAL);
}

/* Whether the agent has pushed this branch as it is, or the host gave us its commit. */
static bool host_has_without_save(const struct ref_list *host, const struct ref *tip)
{
	AUTO_FREE char *same_name = xasprintf("refs/%s", tip->name);
	const char *oid = tip->oid.hex;
	bool is_ours = str_eq(same_name, SAVES_LATEST) || str_after(same_name, SAVES_FOLDER);

	return (!is_ours && str_eq(ref_list_find(host, same_name), oid)) ||
	       str_eq(ref_list_find(host, SAVES_BASE), oid) ||
	       ref_list_has_oid(host, SAVES_GIVEN_FOLDER, oid);
}

/* While the uncommitted changes are those that the task started with, the host's commit of them
 * stays. */
static struct oid choose_latest(const struct push *push, const struct ref_list *host)
{
	const struct work_list *work = push->work;
	const char *start = ref_list_find(host, SAVES_START);
	AUTO(commit_free) struct commit theirs = { 0 };
	AUTO(commit_free) struct commit ours = { 0 };
	struct err ignored;

	if (!start[0] || str_eq(start, work->head.hex) ||
	    str_eq(start, ref_list_find(host, SAVES_BASE)) ||
	    str_eq(work->latest.hex, work->head.hex) ||
	    save_repo_read_commit(push->save_repo, start, &theirs, &ignored) < 0 ||
	    save_repo_read_commit(push->save_repo, work->latest.hex, &ours, &ignored) < 0)
		return work->latest;
	if (str_eq(ours.tree.hex, theirs.tree.hex) && str_eq(ours.parents, theirs.parents))
		return oid_parse(start);
	return work->latest;
}

static void add_wanted(struct push *push, const struct ref_list *host, const struct ref *tip,
		       struct ref_list *wanted)
{
	AUTO_FREE char *ref = NULL;

	if (host_has_without_save(host, tip))
		return;
	if (wanted->len == SAVES_REFS_MAX - 1) {
		push->over_limit++;
		return;
	}
	ref = branch_name_choose(tip->name, wanted);
	ref_list_add(wanted, ref, tip->oid.hex);
}

/* Work may be missing from the list because we could not read it, or a reboot emptied /dev/shm. */
static bool must_keep_old_ref(const struct work_list *work, const char *ref)
{
	return work->is_partial || str_after(ref, SAVES_FOLDER WORK_REPOS_FOLDER "/dev/shm/");
}

static void list_wanted(struct push *push, const struct ref_list *host, struct ref_list *wanted)
{
	const struct work_list *work = push->work;
	const struct ref_list *saved = &work->saved;

	push->over_limit = 0;
	push->latest = choose_latest(push, host);
	if (!push->latest.hex[0] && work->is_partial)
		push->latest = oid_parse(ref_list_find(host, SAVES_LATEST));
	if (push->latest.hex[0])
		ref_list_add(wanted, SAVES_LATEST, push->latest.hex);
	/* Commits from reflogs go last, so they are the ones dropped if there are too many refs. */
	for (int from_reflog = 0; from_reflog <= 1; from_reflog++)
		for (size_t i = 0; i < saved->len; i++)
			if ((strstr(saved->items[i].name, REFLOG_FOLDER) != NULL) == from_reflog)
				add_wanted(push, host, &saved->items[i], wanted);
	for (const struct ref *ref = host->items; ref < host->items + host->len; ref++)
		if (is_saved_ref(ref->name) && must_keep_old_ref(work, ref->name) &&
		    wanted->len < SAVES_REFS_MAX - 1 && branch_name_is_free(ref->name, wanted))
			ref_list_add(wanted, ref->name, ref->oid.hex);
}

static void add_change(const struct ref_list *host, const char *ref, const char *oid,
		       struct ref_list *changes)
{
	if (!str_eq(ref_list_find(host, ref), oid))
		ref_list_add(changes, ref, oid);
}

/* Deletions come before the other saved refs, to make room for them. */
static void list_ref_changes(struct push *push, const struct ref_list *host,
			     struct ref_list *changes)
{
	AUTO(ref_list_free) struct ref_list wanted = { 0 };

	list_wanted(push, host, &wanted);
	add_change(host, SAVES_LATEST, push->latest.hex, changes);
	for (const struct ref *ref = host->items; ref < host->items + host->len; ref++)
		if (is_saved_ref(ref->name) && !ref_list_find(&wanted, ref->name)[0])
			ref_list_add(changes, ref->name, "");
	for (const struct ref *ref = wanted.items; ref < wanted.items + wanted.len; ref++)
		if (is_saved_ref(ref->name))
			add_change(host, ref->name, ref->oid.hex, changes);
}

/* Adds "^ID" to revs for each of the host's commits that we have, and finds the tree of latest. */
static int exclude_host_commits(const struct save_repo *save_repo, const struct ref_list *host,
				const char *latest, struct buf *revs, struct oid *tree,
				struct err *err)
{
	AUTO(buf_free) struct buf names = { 0 };
	const struct save_git git = { .save_repo = save_repo, .input = &names };
	AUTO(strv_free) struct strv lines = { 0 };

	buf_printf(&names, "%s^{tree}\n", latest[0] ? latest : EMPTY_TREE);
	for (size_t i = 0; i < host->len; i++)
		buf_printf(&names, "%s\n", host->items[i].oid.hex);
	if (save_git_list(&git, ARGV("cat-file", "--batch-check"), '\n', &lines, err) < 0)
		return -1;
	if (lines.len > 0 && strstr(lines.items[0], " tree "))
		*tree = oid_parse(lines.items[0]);
	else if (str_eq(latest, ref_list_find(host, SAVES_LATEST)))
		*tree = oid_parse(EMPTY_TREE);
	else
		return err_set(err, "the commit %s is corrupt", latest);
	for (size_t i = 1; i < lines.len; i++)
		if (strstr(lines.items[i], " commit "))
			buf_printf(revs, "^%s\n", oid_parse(lines.items[i]).hex);
	return 0;
}

/* A journal entry is a commit. Its parents are the previous entry and every new tip. */
static int write_journal(const struct save_repo *save_repo, const char *previous, struct oid tree,
			 const struct ref_list *changes, struct oid *out, struct err *err)
{
	AUTO(buf_free) struct buf parents = { 0 };
	AUTO(buf_free) struct buf message = { 0 };
	struct commit entry = { .tree = tree, .time_s = time(NULL) };

	if (previous[0])
		buf_printf(&parents, "parent %s\n", previous);
	buf_puts(&message, SAVES_JOURNAL_SUBJECT "\n\n");
	for (size_t i = 0; i < changes->len; i++) {
		const char *oid = changes->items[i].oid.hex;

		if (oid[0] && !strstr(buf_str(&parents), oid))
			buf_printf(&parents, "parent %s\n", oid);
		buf_printf(&message, "%s %s\n", oid[0] ? oid : "removed",
			   str_after(changes->items[i].name, "refs/heads/"));
	}
	entry.parents = buf_str(&parents);
	entry.message = buf_str(&message);
	return save_repo_write_commit(save_repo, &entry, out, err);
}

static int push_with_journal(const struct save_repo *save_repo, struct send_pack *connection,
			     struct ref_list *changes, struct err *err)
{
	bool has_latest = str_eq(changes->items[0].name, SAVES_LATEST);
	const char *latest = ref_list_find(has_latest ? changes : &connection->refs, SAVES_LATEST);
	AUTO(buf_free) struct buf revs = { 0 };
	struct oid tree, entry;

	if (exclude_host_commits(save_repo, &connection->refs, latest, &revs, &tree, err) < 0 ||
	    write_journal(save_repo, ref_list_find(&connection->refs, SAVES_JOURNAL), tree, changes,
			  &entry, err) < 0)
		return -1;
	ref_list_add(changes, SAVES_JOURNAL, entry.hex);
	/* The previous entry may be on the host alone, so git must not look for it. */
	buf_printf(&revs, "--shallow %s\n", entry.hex);
	for (size_t i = 0; i < save_repo->shallow.len; i++)
		buf_printf(&revs, "--shallow %s\n", save_repo->shallow.items[i]);
	for (size_t i = 0; i < changes->len; i++)
		if (changes->items[i].oid.hex[0])
			buf_printf(&revs, "%s\n", changes->items[i].oid.hex);
	return send_pack_push(connection, changes, save_repo, &revs, err);
}

static int push_on_connection(struct push *push, struct send_pack *connection,
			      const struct ref *changes, size_t count, struct err *err)
{
	AUTO(ref_list_free) struct ref_list batch = { 0 };

	for (size_t i = 0; i < count; i++)
		add_change(&connection->refs, changes[i].name, changes[i].oid.hex, &batch);
	if (batch.len == 0 || push_with_journal(push->save_repo, connection, &batch, err) == 0)
		return 0;
	push->refused = connection->refused;
	return -1;
}

int push_work(struct push *push, struct err *err)
{
	push->refused = false;
	for (int pushes = 0; pushes < PUSHES_MAX; pushes++) {
		AUTO(send_pack_close) struct send_pack connection = SEND_PACK_INIT;
		AUTO(ref_list_free) struct ref_list changes = { 0 };

		if (send_pack_open(&connection, push->dial, err) < 0)
			return -1;
		list_ref_changes(push, &connection.refs, &changes);
		push->differed |= changes.len > 0;
		if (push->dry_run)
			return 0;
		if (push_on_connection(push, &connection, changes.items,
				       MIN(changes.len, (size_t)PUSH_BATCH_MAX), err) < 0)
			return -1;
		if (changes.len <= PUSH_BATCH_MAX)
			return 0;
	}
	return err_set(err, "the host's refs still differ after %d pushes", PUSHES_MAX);
}

int push_list_changes(struct push *push, struct ref_list *host, struct ref_list *changes,
		      struct err *err)
{
	AUTO(send_pack_close) struct send_pack connection = SEND_PACK_INIT;

	if (send_pack_open(&connection, push->dial, err) < 0)
		return -1;
	*host = connection.refs;
	connection.refs = (struct ref_list){ 0 };
	list_ref_changes(push, host, changes);
	return 0;
}

int push_changes(struct push *push, const struct ref *changes, size_t count, struct err *err)
{
	AUTO(send_pack_close) struct send_pack connection = SEND_PACK_INIT;

	push->refused = false;
	if (send_pack_open(&connection, push->dial, err) < 0)
		return -1;
	return push_on_connection(push, &connection, changes, count, err);
}
