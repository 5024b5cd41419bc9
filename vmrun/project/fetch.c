/*
 * Does a fetch's three steps itself: send a pack, check that the history is whole, move the refs.
 * `git fetch` obeys dozens of the user's settings, which can redirect it, make it write more, or
 * send it to a network for the base of a delta; this plumbing obeys none of them.
 */
#include "vmrun/project/fetch.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "vmrun/checkout/durable.h"
#include "vmrun/project/transfer.h"

/* How many of the checkout's commits are offered as common ground once it has lost the base. */
#define COMMON_COMMITS_MAX "10000"

struct fetch {
	const struct project *project;
	const char *task;
	const struct checkout *target;
	struct git checkout;
	char *prefix;            /* of the task's refs in the checkout */
	struct ref_list tracked; /* those refs, before */
	struct ref_list changes;
	struct buf tips; /* the new ids, one on each line */
};

static void fetch_free(struct fetch *fetch)
{
	git_free(&fetch->checkout);
	free(fetch->prefix);
	ref_list_free(&fetch->tracked);
	ref_list_free(&fetch->changes);
	buf_free(&fetch->tips);
}

static int read_lines(const struct git *git, const char *const *args, struct strv *lines,
		      struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };

	if (git_run(git, args, &io, err) < 0)
		return -1;
	strv_split(lines, buf_str(&io.out), io.out.len, '\n');
	return 0;
}

static char *tracking_prefix(const char *task)
{
	return xasprintf("refs/remotes/vmrun/%s/", task);
}

static int read_tracked(const struct git *checkout, const char *prefix, struct ref_list *out,
			struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };

	if (read_lines(checkout, ARGV("for-each-ref", "--format=%(refname) %(objectname)", prefix),
		       &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++) {
		char *id = lines.items[i];
		const char *name = str_after(strsep(&id, " "), prefix);

		if (name && id && strlen(id) == OID_HEX_LEN)
			ref_list_push(out, name, id);
	}
	return 0;
}

int fetch_read_fetched(const struct checkout *checkout, const char *task, struct ref_list *out,
		       struct err *err)
{
	AUTO_FREE char *prefix = tracking_prefix(task);
	AUTO(git_free) struct git git = { 0 };

	git_for_checkout(checkout, &git);
	return read_tracked(&git, prefix, out, err);
}

/* Appends the changes that turn have into want. */
static void compare(const struct ref_list *have, const struct ref_list *want,
		    struct ref_list *changes)
{
	for (size_t i = 0; i < want->len; i++) {
		const char *old = ref_list_find(have, want->items[i].name);

		if (!old || !str_eq(old, want->items[i].oid))
			ref_list_push(changes, want->items[i].name, want->items[i].oid);
	}
	for (size_t i = 0; i < have->len; i++)
		if (!ref_list_find(want, have->items[i].name))
			ref_list_push(changes, have->items[i].name, "");
}

static int walk_tips(const struct fetch *fetch, const char *const *args, struct err *err)
{
	AUTO(capture_free)
	struct capture io = { .input = fetch->tips.data, .input_len = fetch->tips.len };

	return git_run(&fetch->checkout, args, &io, err);
}

/*
 * Fails unless the checkout has all that the new tips reach. The commits get a walk of their own,
 * because from git 2.43 on --missing excuses absent commits too.
 */
static int check_whole(const struct fetch *fetch, struct err *err)
{
	if (walk_tips(fetch, ARGV("rev-list", "--quiet", "--stdin", "--not", "--all"), err) < 0)
		return -1;
	return walk_tips(fetch,
			 ARGV("rev-list", "--objects", "--quiet", "--missing=allow-promisor",
			      "--stdin", "--not", "--all"),
			 err);
}

/* Sends what the new tips reach and the commits in common do not. */
static int send_pack(const struct fetch *fetch, const struct strv *common, struct err *err)
{
	const struct project *project = fetch->project;
	const char *missing =
		project_is_partial(project) ? "--missing=allow-any" : "--missing=error";
	AUTO(git_free) struct git clone = { 0 };
	AUTO(buf_free) struct buf revs = { 0 };
	AUTO_FD int list = transfer_scratch(project, err);
	AUTO_FD int pack = transfer_scratch(project, err);

	if (list < 0 || pack < 0)
		return -1;
	git_for_store(project->bare_clone, &clone);
	buf_puts(&revs, buf_str(&fetch->tips));
	for (size_t i = 0; i < common->len; i++)
		buf_printf(&revs, "^%s\n", common->items[i]);
	if (transfer_list(project, &clone, ARGV("--objects", missing), revs.data, list, err) < 0)
		return -1;
	if (transfer_is_empty(list))
		return 0;
	if (transfer_pack(&clone, list, pack, err) < 0)
		return -1;
	return git_run_files(&fetch->checkout, ARGV("index-pack", "--stdin"), pack, SPAWN_NULL,
			     err);
}

/* The usual case: the checkout still has what it gave the task, and whatever it fetched before. */
static int send_new_work(const struct fetch *fetch, struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("refs/vmrun/%s/", fetch->task);
	AUTO(ref_list_free) struct ref_list marks = { 0 };
	AUTO(strv_free) struct strv common = { 0 };

	if (refs_read(fetch->project, prefix, &marks, err) < 0)
		return -1;
	for (const struct ref *mark = marks.items; mark < marks.items + marks.len; mark++)
		if (str_eq(mark->name, "base") || str_after(mark->name, "given/"))
			strv_push(&common, mark->oid);
	for (size_t i = 0; i < fetch->tracked.len; i++)
		strv_push(&common, fetch->tracked.items[i].oid);
	return send_pack(fetch, &common, err);
}

/* The user has rewritten history and pruned the base. */
static int send_lost_history(const struct fetch *fetch, struct err *err)
{
	AUTO(strv_free) struct strv common = { 0 };

	if (read_lines(&fetch->checkout,
		       ARGV("rev-list", "--max-count", COMMON_COMMITS_MAX, "--all"), &common,
		       err) < 0)
		return -1;
	return send_pack(fetch, &common, err);
}

static int make_whole(const struct fetch *fetch, struct err *err)
{
	if (check_whole(fetch, err) == 0)
		return 0;
	if (send_lost_history(fetch, err) < 0)
		return -1;
	if (check_whole(fetch, err) == 0)
		return 0;
	err->text[strcspn(err->text, "\n")] = '\0';
	err_prepend(err, "the checkout lacks history that the task builds on");
	return err_hint(err,
			"If it is a shallow clone, run 'git fetch --unshallow' and try again.");
}

static int send_objects(const struct fetch *fetch, struct err *err)
{
	if (fetch->tips.len == 0 || check_whole(fetch, err) == 0)
		return 0;
	return send_new_work(fetch, err) < 0 ? -1 : make_whole(fetch, err);
}

int fetch_restore(const struct project *project, const struct checkout *checkout,
		  const char *commit, struct err *err)
{
	AUTO(fetch_free) struct fetch fetch = { .project = project };

	git_for_checkout(checkout, &fetch.checkout);
	buf_printf(&fetch.tips, "%s\n", commit);
	return make_whole(&fetch, err);
}

static int update_refs(const struct fetch *fetch, bool deletions, struct err *err)
{
	AUTO(buf_free) struct buf script = { 0 };
	AUTO(capture_free) struct capture io = { 0 };

	for (size_t i = 0; i < fetch->changes.len; i++) {
		const struct ref *ref = &fetch->changes.items[i];
		AUTO_FREE char *name = xasprintf("%s%s", fetch->prefix, ref->name);

		durable_unlock_ref(fetch->target, name);
		if (deletions && !ref->oid[0])
			buf_printf(&script, "delete %s\n", name);
		else if (!deletions && ref->oid[0])
			buf_printf(&script, "update %s %s\n", name, ref->oid);
	}
	if (script.len == 0)
		return 0;
	io.input = script.data;
	io.input_len = script.len;
	return git_run(&fetch->checkout, ARGV("update-ref", "--no-deref", "--stdin"), &io, err);
}

static int verify(const struct fetch *fetch, const struct ref_list *branches, struct err *err)
{
	AUTO(ref_list_free) struct ref_list tracked = { 0 };
	AUTO(ref_list_free) struct ref_list wrong = { 0 };

	if (read_tracked(&fetch->checkout, fetch->prefix, &tracked, err) < 0)
		return -1;
	compare(&tracked, branches, &wrong);
	if (wrong.len > 0)
		return err_set(err, "git did not update %s%s", fetch->prefix, wrong.items[0].name);
	return 0;
}

static int mirror(struct fetch *fetch, struct err *err)
{
	AUTO_FREE char *heads = xasprintf("refs/heads/%s/", fetch->task);
	AUTO(ref_list_free) struct ref_list branches = { 0 };

	if (refs_read(fetch->project, heads, &branches, err) < 0 ||
	    read_tracked(&fetch->checkout, fetch->prefix, &fetch->tracked, err) < 0)
		return -1;
	compare(&fetch->tracked, &branches, &fetch->changes);
	if (fetch->changes.len == 0)
		return 0;
	for (size_t i = 0; i < fetch->changes.len; i++)
		if (fetch->changes.items[i].oid[0])
			buf_printf(&fetch->tips, "%s\n", fetch->changes.items[i].oid);
	/* Deletions first and apart: one transaction cannot replace "a" with "a/b". */
	if (send_objects(fetch, err) < 0 || durable_packs(fetch->target, err) < 0 ||
	    update_refs(fetch, true, err) < 0 || update_refs(fetch, false, err) < 0)
		return -1;
	return verify(fetch, &branches, err);
}

int fetch_task(const struct project *project, const struct checkout *checkout, const char *task,
	       struct ref_list *changed, struct err *err)
{
	AUTO(fetch_free)
	struct fetch fetch = { .project = project, .task = task, .target = checkout };

	git_for_checkout(checkout, &fetch.checkout);
	fetch.prefix = tracking_prefix(task);
	if (mirror(&fetch, err) < 0 || durable_refs(checkout, fetch.prefix, err) < 0)
		return err_wrap(err, "cannot fetch %s", task);
	for (size_t i = 0; i < fetch.changes.len; i++)
		ref_list_push(changed, fetch.changes.items[i].name, fetch.changes.items[i].oid);
	return 0;
}
