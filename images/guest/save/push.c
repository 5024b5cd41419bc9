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
#define PUSHES_MAX (2 * SAVES_REFS_MAX / DELIVER_BATCH_MAX + 1)

static bool is_saved(const char *ref)
{
	return str_after(ref, SAVES_FOLDER) && !str_eq(ref, SAVES_JOURNAL);
}

static bool host_has_anyway(const struct tips *host, const struct tip *tip)
{
	AUTO_FREE char *pushed = xasprintf("refs/%s", tip->name);
	const char *oid = tip->oid.hex;
	bool is_own = str_eq(pushed, SAVES_LATEST) || str_after(pushed, SAVES_FOLDER);

	return (!is_own && str_eq(tips_find(host, pushed), oid)) ||
	       str_eq(tips_find(host, SAVES_BASE), oid) || tips_hold(host, SAVES_GIVEN_FOLDER, oid);
}

/* The lines of a commit that name its tree and parents; NULL if it is not here. */
static char *read_content(const struct vault *vault, const char *oid)
{
	AUTO(vault_call_free) struct vault_call call = { 0 };
	struct err ignored;
	const char *end;

	if (vault_git(vault, &call, ARGV("cat-file", "commit", oid), &ignored) < 0)
		return NULL;
	end = strstr(buf_str(&call.io.out), "\nauthor ");
	return end ? xstrndup(call.io.out.data, end - call.io.out.data) : NULL;
}

/* Uncommitted changes that the task started with, and still has, keep the host's commit. */
static struct oid choose_latest(const struct delivery *delivery, const struct tips *host)
{
	const struct survey *survey = delivery->survey;
	const char *start = tips_find(host, SAVES_START);
	AUTO_FREE char *theirs = NULL;
	AUTO_FREE char *ours = NULL;

	if (!start[0] || str_eq(start, survey->head.hex) ||
	    str_eq(start, tips_find(host, SAVES_BASE)) ||
	    str_eq(survey->latest.hex, survey->head.hex))
		return survey->latest;
	theirs = read_content(delivery->vault, start);
	ours = theirs ? read_content(delivery->vault, survey->latest.hex) : NULL;
	return ours && str_eq(ours, theirs) ? oid_parse(start) : survey->latest;
}

static void want(struct delivery *delivery, const struct tips *host, const struct tip *tip,
		 struct tips *wanted)
{
	AUTO_FREE char *ref = NULL;

	if (host_has_anyway(host, tip))
		return;
	if (wanted->len == SAVES_REFS_MAX - 1) {
		delivery->over_limit++;
		return;
	}
	ref = save_name_choose(tip->name, wanted);
	tips_add(wanted, ref, tip->oid.hex);
}

/* A survey that could not look everywhere drops nothing, and none can see an earlier boot's memory.
 */
static bool outlasts_survey(const struct survey *survey, const char *ref)
{
	return survey->is_partial || str_after(ref, SAVES_FOLDER SURVEY_REPOS_FOLDER "/dev/shm/");
}

static void list_wanted(struct delivery *delivery, const struct tips *host, struct tips *wanted)
{
	const struct survey *survey = delivery->survey;
	const struct tips *saved = &survey->saved;

	delivery->over_limit = 0;
	delivery->latest = choose_latest(delivery, host);
	if (!delivery->latest.hex[0] && survey->is_partial)
		delivery->latest = oid_parse(tips_find(host, SAVES_LATEST));
	if (delivery->latest.hex[0])
		tips_add(wanted, SAVES_LATEST, delivery->latest.hex);
	/* If room runs out, it is for commits that the agent had left. */
	for (int is_logged = 0; is_logged <= 1; is_logged++)
		for (size_t i = 0; i < saved->len; i++)
			if ((strstr(saved->items[i].name, REFLOG_FOLDER) != NULL) == is_logged)
				want(delivery, host, &saved->items[i], wanted);
	for (const struct tip *ref = host->items; ref < host->items + host->len; ref++)
		if (is_saved(ref->name) && outlasts_survey(survey, ref->name) &&
		    wanted->len < SAVES_REFS_MAX - 1 && save_name_is_free(ref->name, wanted))
			tips_add(wanted, ref->name, ref->oid.hex);
}

static void add_change(const struct tips *host, const char *ref, const char *oid,
		       struct tips *changes)
{
	if (!str_eq(tips_find(host, ref), oid))
		tips_add(changes, ref, oid);
}

/* Deletions make room for the other saved refs, so come before them. */
static void list_changes(struct delivery *delivery, const struct tips *host, struct tips *changes)
{
	AUTO(tips_free) struct tips wanted = { 0 };

	list_wanted(delivery, host, &wanted);
	add_change(host, SAVES_LATEST, delivery->latest.hex, changes);
	for (const struct tip *ref = host->items; ref < host->items + host->len; ref++)
		if (is_saved(ref->name) && !tips_find(&wanted, ref->name)[0])
			tips_add(changes, ref->name, "");
	for (const struct tip *ref = wanted.items; ref < wanted.items + wanted.len; ref++)
		if (is_saved(ref->name))
			add_change(host, ref->name, ref->oid.hex, changes);
}

/* Excludes each of the host's commits that is here too, and finds the tree of latest. */
static int exclude_known(const struct vault *vault, const struct tips *host, const char *latest,
			 struct buf *revs, struct oid *tree, struct err *err)
{
	AUTO(buf_free) struct buf names = { 0 };
	AUTO(vault_call_free) struct vault_call call = { .input = &names };
	AUTO(strv_free) struct strv lines = { 0 };

	buf_printf(&names, "%s^{tree}\n", latest[0] ? latest : EMPTY_TREE);
	for (size_t i = 0; i < host->len; i++)
		buf_printf(&names, "%s\n", host->items[i].oid.hex);
	if (vault_git_list(vault, &call, ARGV("cat-file", "--batch-check"), '\n', &lines, err) < 0)
		return -1;
	if (lines.len > 0 && strstr(lines.items[0], " tree "))
		*tree = oid_parse(lines.items[0]);
	else if (str_eq(latest, tips_find(host, SAVES_LATEST)))
		*tree = oid_parse(EMPTY_TREE);
	else
		return err_set(err, "the commit %s is corrupt", latest);
	for (size_t i = 1; i < lines.len; i++)
		if (strstr(lines.items[i], " commit "))
			buf_printf(revs, "^%s\n", oid_parse(lines.items[i]).hex);
	return 0;
}

/* The entry has the files of latest. Its parents are the entry before and every new tip. */
static int write_journal(const struct vault *vault, const char *previous, const char *tree,
			 const struct tips *changes, struct oid *out, struct err *err)
{
	AUTO(buf_free) struct buf parents = { 0 };
	AUTO(buf_free) struct buf message = { 0 };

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
	return vault_commit(vault, tree, buf_str(&parents), time(NULL), buf_str(&message), out,
			    err);
}

static int push_batch(const struct vault *vault, struct uplink *uplink, struct tips *changes,
		      struct err *err)
{
	bool has_latest = str_eq(changes->items[0].name, SAVES_LATEST);
	const char *latest = tips_find(has_latest ? changes : &uplink->refs, SAVES_LATEST);
	AUTO(buf_free) struct buf revs = { 0 };
	struct oid tree, entry;

	if (exclude_known(vault, &uplink->refs, latest, &revs, &tree, err) < 0 ||
	    write_journal(vault, tips_find(&uplink->refs, SAVES_JOURNAL), tree.hex, changes, &entry,
			  err) < 0)
		return -1;
	tips_add(changes, SAVES_JOURNAL, entry.hex);
	/* The entry before may be on the host alone, so git must not look for it. */
	buf_printf(&revs, "--shallow %s\n", entry.hex);
	for (size_t i = 0; i < vault->shallow.len; i++)
		buf_printf(&revs, "--shallow %s\n", vault->shallow.items[i]);
	for (size_t i = 0; i < changes->len; i++)
		if (changes->items[i].oid.hex[0])
			buf_printf(&revs, "%s\n", changes->items[i].oid.hex);
	return uplink_push(uplink, changes, vault, &revs, err);
}

static int push_changes(struct delivery *delivery, struct uplink *uplink, const struct tip *changes,
			size_t count, struct err *err)
{
	AUTO(tips_free) struct tips batch = { 0 };

	for (size_t i = 0; i < count; i++)
		add_change(&uplink->refs, changes[i].name, changes[i].oid.hex, &batch);
	if (batch.len == 0 || push_batch(delivery->vault, uplink, &batch, err) == 0)
		return 0;
	delivery->refused = uplink->refused;
	return -1;
}

int deliver(struct delivery *delivery, struct err *err)
{
	delivery->refused = false;
	for (int pushes = 0; pushes < PUSHES_MAX; pushes++) {
		AUTO(uplink_close) struct uplink uplink = UPLINK_INIT;
		AUTO(tips_free) struct tips changes = { 0 };

		if (uplink_open(&uplink, delivery->dial, err) < 0)
			return -1;
		list_changes(delivery, &uplink.refs, &changes);
		delivery->differed |= changes.len > 0;
		if (delivery->dry_run)
			return 0;
		if (push_changes(delivery, &uplink, changes.items,
				 MIN(changes.len, (size_t)DELIVER_BATCH_MAX), err) < 0)
			return -1;
		if (changes.len <= DELIVER_BATCH_MAX)
			return 0;
	}
	return err_set(err, "the host's refs still differ after %d pushes", PUSHES_MAX);
}

int deliver_plan(struct delivery *delivery, struct tips *host, struct tips *changes,
		 struct err *err)
{
	AUTO(uplink_close) struct uplink uplink = UPLINK_INIT;

	if (uplink_open(&uplink, delivery->dial, err) < 0)
		return -1;
	*host = uplink.refs;
	uplink.refs = (struct tips){ 0 };
	list_changes(delivery, host, changes);
	return 0;
}

int deliver_some(struct delivery *delivery, const struct tip *changes, size_t count,
		 struct err *err)
{
	AUTO(uplink_close) struct uplink uplink = UPLINK_INIT;

	delivery->refused = false;
	if (uplink_open(&uplink, delivery->dial, err) < 0)
		return -1;
	return push_changes(delivery, &uplink, changes, count, err);
}
