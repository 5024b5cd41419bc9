/*
 * Does a fetch's three steps itself: send a pack, check that the history is whole, move the refs.
 * `git fetch` obeys dozens of the user's settings, which can redirect it, make it write more, or
 * send it to a network for the base of a delta; this plumbing obeys none of them.
 */
#include "vmrun/state/project/fetch.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/state/checkout/durable.h"
#include "vmrun/state/project/transfer.h"

/* If the checkout has lost the base, this many of its commits are tried as common ancestors. */
#define COMMON_COMMITS_MAX "10000"

#define TRACKING_PREFIX "refs/remotes/vmrun/"

struct fetch {
	const struct project *project;
	const struct checkout *target;
	struct git checkout;
	const struct ref_list *changes;
	struct buf tips; /* the new ids, one on each line */
};

static void fetch_free(struct fetch *fetch)
{
	git_free(&fetch->checkout);
	buf_free(&fetch->tips);
}

int fetch_read_tracked(const struct git *checkout, const char *task, struct ref_list *out,
		       struct err *err)
{
	/* To give the type, git has to find the object, so a ref to a lost one never passes. */
	static const char format[] = "--format=%(refname) %(objectname) %(objecttype)";
	AUTO_FREE char *pattern = xasprintf(TRACKING_PREFIX "%s", task ?: "");
	AUTO(strv_free) struct strv lines = { 0 };

	if (git_run_lines(checkout, ARGV("for-each-ref", format, pattern), NULL, &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++) {
		char *rest = lines.items[i];
		const char *name = str_after(strsep(&rest, " "), TRACKING_PREFIX);
		const char *id = strsep(&rest, " ");

		if (name && id && strlen(id) == OID_HEX_LEN)
			ref_list_push(out, name, id);
	}
	ref_list_sort(out);
	return 0;
}

/*
 * Fails unless the checkout has all that the new tips reach. The commits get a walk of their own,
 * because from git 2.43 on --missing excuses absent commits too.
 */
static int check_connected(const struct fetch *fetch, struct err *err)
{
	if (git_run_lines(&fetch->checkout,
			  ARGV("rev-list", "--quiet", "--stdin", "--not", "--all"), &fetch->tips,
			  NULL, err) < 0)
		return -1;
	return git_run_lines(&fetch->checkout,
			     ARGV("rev-list", "--objects", "--quiet", "--missing=allow-promisor",
				  "--stdin", "--not", "--all"),
			     &fetch->tips, NULL, err);
}

/* Sends what the new tips reach and the commits in common do not. */
static int send_pack(const struct fetch *fetch, const struct strv *common, struct err *err)
{
	AUTO(git_free) struct git clone = { 0 };
	AUTO(buf_free) struct buf revs = { 0 };

	git_for_store(fetch->project->bare_clone, &clone);
	buf_puts(&revs, buf_str(&fetch->tips));
	for (size_t i = 0; i < common->len; i++)
		buf_printf(&revs, "^%s\n", common->items[i]);
	return transfer_copy(fetch->project, &clone, revs.data, &fetch->checkout, err);
}

/* For when the user has rewritten history and pruned the task's base. */
static int send_lost_history(const struct fetch *fetch, struct err *err)
{
	AUTO(strv_free) struct strv common = { 0 };

	if (git_run_lines(&fetch->checkout,
			  ARGV("rev-list", "--max-count", COMMON_COMMITS_MAX, "--all"), NULL,
			  &common, err) < 0)
		return -1;
	return send_pack(fetch, &common, err);
}

static int ensure_connected(const struct fetch *fetch, struct err *err)
{
	if (check_connected(fetch, err) == 0)
		return 0;
	if (send_lost_history(fetch, err) < 0)
		return -1;
	if (check_connected(fetch, err) == 0)
		return 0;
	err->text[strcspn(err->text, "\n")] = '\0';
	err_prepend(err, "the checkout lacks history that the task builds on");
	return err_hint(err,
			"If it is a shallow clone, run 'git fetch --unshallow' and try again.");
}

static int send_objects(const struct fetch *fetch, const struct strv *common, struct err *err)
{
	if (fetch->tips.len == 0 || check_connected(fetch, err) == 0)
		return 0;
	return send_pack(fetch, common, err) < 0 ? -1 : ensure_connected(fetch, err);
}

int fetch_restore(const struct project *project, const struct checkout *checkout,
		  const char *commit, struct err *err)
{
	AUTO(fetch_free) struct fetch fetch = { .project = project };

	git_for_checkout(checkout, &fetch.checkout);
	buf_printf(&fetch.tips, "%s\n", commit);
	return ensure_connected(&fetch, err);
}

static int update_refs(const struct fetch *fetch, bool deletions, struct err *err)
{
	AUTO(buf_free) struct buf script = { 0 };

	for (size_t i = 0; i < fetch->changes->len; i++) {
		const struct ref *ref = &fetch->changes->items[i];
		AUTO_FREE char *name = xasprintf(TRACKING_PREFIX "%s", ref->name);

		durable_unlock_ref(fetch->target, name);
		if (deletions && !ref->oid[0])
			buf_printf(&script, "delete %s\n", name);
		else if (!deletions && ref->oid[0])
			buf_printf(&script, "update %s %s\n", name, ref->oid);
	}
	if (script.len == 0)
		return 0;
	return git_run_lines(&fetch->checkout, ARGV("update-ref", "--no-deref", "--stdin"), &script,
			     NULL, err);
}

static int verify(const struct fetch *fetch, struct err *err)
{
	const struct ref_list *changes = fetch->changes;
	AUTO(ref_list_free) struct ref_list tracked = { 0 };

	if (fetch_read_tracked(&fetch->checkout, NULL, &tracked, err) < 0)
		return -1;
	for (const struct ref *ref = changes->items; ref < changes->items + changes->len; ref++)
		if (!str_eq(ref_list_find_sorted(&tracked, ref->name) ?: "", ref->oid))
			return err_set(err, "git did not update " TRACKING_PREFIX "%s", ref->name);
	return 0;
}

int fetch_refs(const struct project *project, const struct checkout *checkout,
	       const struct ref_list *changes, const struct strv *common, struct err *err)
{
	AUTO(fetch_free)
	struct fetch fetch = { .project = project, .target = checkout, .changes = changes };

	if (changes->len == 0)
		return 0;
	git_for_checkout(checkout, &fetch.checkout);
	for (size_t i = 0; i < changes->len; i++)
		if (changes->items[i].oid[0])
			buf_printf(&fetch.tips, "%s\n", changes->items[i].oid);
	/* Deletions first and apart: one transaction cannot replace "a" with "a/b". */
	if (send_objects(&fetch, common, err) < 0 || durable_packs(checkout, err) < 0 ||
	    update_refs(&fetch, true, err) < 0 || update_refs(&fetch, false, err) < 0)
		return -1;
	return verify(&fetch, err);
}

int fetch_sync(const struct checkout *checkout, const char *task, struct err *err)
{
	AUTO_FREE char *folder = xasprintf(TRACKING_PREFIX "%s", task ?: "");

	return durable_refs(checkout, folder, err);
}
