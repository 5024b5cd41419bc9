#include "cloud-init/guest/save/deliver.h"

#include <time.h>

#include "cloud-init/guest/save/save_name.h"
#include "cloud-init/guest/save/uplink.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/saves.h"

/* Enough to delete every ref and make as many others. */
#define PUSHES_MAX (2 * SAVES_REFS_MAX / DELIVER_BATCH_MAX + 1)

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

static int list_wanted(struct delivery *delivery, const struct tips *host, struct tips *wanted,
		       struct err *err)
{
	const struct tips *saved = &delivery->survey->saved;

	delivery->latest = choose_latest(delivery, host);
	if (delivery->latest.hex[0])
		tips_add(wanted, SAVES_LATEST, delivery->latest.hex);
	for (size_t i = 0; delivery->scope != DELIVER_LATEST && i < saved->len; i++) {
		AUTO_FREE char *ref = NULL;

		if (host_has_anyway(host, &saved->items[i]))
			continue;
		if (wanted->len == SAVES_REFS_MAX - 1) {
			delivery->refused = true;
			return err_set(err, "there are more than %d branches and stashes to save",
				       SAVES_REFS_MAX - 2);
		}
		ref = save_name_choose(saved->items[i].name, wanted);
		tips_add(wanted, ref, saved->items[i].oid.hex);
	}
	return 0;
}

static bool is_in_scope(enum delivery_scope scope, const char *ref)
{
	if (str_eq(ref, SAVES_LATEST))
		return true;
	if (scope == DELIVER_LATEST || !str_after(ref, SAVES_FOLDER) || str_eq(ref, SAVES_JOURNAL))
		return false;
	return scope == DELIVER_ALL || !str_after(ref, SAVES_FOLDER "submodules/");
}

/* Lists one batch, and returns whether another must follow. Deletions make room, so come first. */
static bool list_changes(enum delivery_scope scope, const struct tips *host,
			 const struct tips *wanted, struct tips *changes)
{
	for (size_t i = 0; i < host->len + wanted->len; i++) {
		const char *ref =
			i < host->len ? host->items[i].name : wanted->items[i - host->len].name;
		const char *oid = tips_find(wanted, ref);

		if (!is_in_scope(scope, ref) || (i < host->len && oid[0]) ||
		    str_eq(tips_find(host, ref), oid))
			continue;
		if (changes->len == DELIVER_BATCH_MAX)
			return true;
		tips_add(changes, ref, oid);
	}
	return false;
}

/* Excludes each of the host's commits that is here too, and finds the tree of latest. */
static int exclude_known(const struct delivery *delivery, const struct tips *host, struct buf *revs,
			 struct oid *tree, struct err *err)
{
	AUTO(buf_free) struct buf names = { 0 };
	AUTO(vault_call_free) struct vault_call call = { .input = &names };
	AUTO(strv_free) struct strv lines = { 0 };

	buf_printf(&names, "%s^{tree}\n",
		   delivery->latest.hex[0] ? delivery->latest.hex : EMPTY_TREE);
	for (size_t i = 0; i < host->len; i++)
		buf_printf(&names, "%s\n", host->items[i].oid.hex);
	if (vault_git_list(delivery->vault, &call, ARGV("cat-file", "--batch-check"), '\n', &lines,
			   err) < 0)
		return -1;
	if (lines.len == 0 || !strstr(lines.items[0], " tree "))
		return err_set(err, "the commit %s is corrupt", delivery->latest.hex);
	*tree = oid_parse(lines.items[0]);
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
	buf_puts(&message, "vmrun save\n\n");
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

static int push_batch(const struct delivery *delivery, struct uplink *uplink, struct tips *changes,
		      struct err *err)
{
	const struct vault *vault = delivery->vault;
	AUTO(buf_free) struct buf revs = { 0 };
	struct oid tree, entry;

	if (exclude_known(delivery, &uplink->refs, &revs, &tree, err) < 0 ||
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

int deliver(struct delivery *delivery, struct err *err)
{
	delivery->refused = false;
	for (int pushes = 0; pushes < PUSHES_MAX; pushes++) {
		AUTO(uplink_close) struct uplink uplink = UPLINK_INIT;
		AUTO(tips_free) struct tips wanted = { 0 };
		AUTO(tips_free) struct tips changes = { 0 };
		bool more;

		if (uplink_open(&uplink, delivery->dial, err) < 0 ||
		    list_wanted(delivery, &uplink.refs, &wanted, err) < 0)
			return -1;
		more = list_changes(delivery->scope, &uplink.refs, &wanted, &changes);
		delivery->differed |= changes.len > 0;
		if (changes.len == 0 || delivery->dry_run)
			return 0;
		if (push_batch(delivery, &uplink, &changes, err) < 0) {
			delivery->refused = uplink.refused;
			return -1;
		}
		if (!more)
			return 0;
	}
	return err_set(err, "the host's refs still differ after %d pushes", PUSHES_MAX);
}
