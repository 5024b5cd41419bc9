/*
 * All trees are built before anything is written to the checkout. Then come objects, commits and
 * last the branch, so that a failure leaves at most objects that nothing refers to.
 */
#include "vmrun/review/pick/publish.h"

#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "common/text/units.h"
#include "vmrun/review/pick/author.h"
#include "vmrun/review/pick/branch.h"
#include "vmrun/review/pick/lfs_clean.h"
#include "vmrun/state/checkout/durable.h"
#include "vmrun/state/project/fetch.h"
#include "vmrun/state/project/transfer.h"

#define BLANKS " \t\r\n"
#define FLAGS_NAMED_MAX 10
#define NEW_FLAGS_HINT                                                                             \
	"The review did not show that flag: a change has landed in a renamed file, or among "      \
	"other files than the draft's. If that is safe, use 'accept-flagged' in a plan, or add "   \
	"--accept-flagged."

static int check_messages(const struct pick *pick, const struct series *series, struct err *err)
{
	for (int commit = 1; commit <= PICK_COMMITS_MAX; commit++) {
		const char *message = pick->messages[commit] ?: "";

		if (!series_is_empty(series, commit) && !message[strspn(message, BLANKS)])
			return err_set(err, "commit %d has no message", commit);
	}
	return 0;
}

/* Adds the pack in file, if there is one, to the checkout. */
static int import_pack(int file, const struct checkout *checkout, struct err *err)
{
	AUTO(git_free) struct git git = { 0 };

	if (transfer_is_empty(file))
		return 0;
	git_for_checkout(checkout, &git);
	if (git_run_files(&git, ARGV("index-pack", "--stdin"), file, SPAWN_NULL, err) < 0)
		return err_wrap(err, "cannot add the chosen files to %s", checkout->common_dir);
	return 0;
}

static int send_objects(const struct pick *pick, const struct target *target,
			const struct series *series, struct err *err)
{
	const struct project *project = &pick->draft->task.project;
	const struct checkout *checkout = target->checkout;

	if (!target->onto && series->parent[0] &&
	    fetch_restore(project, checkout, series->parent, err) < 0)
		return -1;
	if (import_pack(series->pack, checkout, err) < 0 || durable_packs(checkout, err) < 0)
		return -1;
	return lfs_clean_store(series->large_files, checkout, err);
}

static void add_made_commit(struct ref_list *list, const char *message, const char *id)
{
	const char *start = message + strspn(message, BLANKS);
	AUTO_FREE char *subject = xstrndup(start, strcspn(start, "\r\n"));

	ref_list_push(list, subject, id);
}

static int make_commits(const struct pick *pick, const struct series *series,
			const struct author *author, char tip[OID_HEX_LEN + 1],
			struct ref_list *made, struct err *err)
{
	memcpy(tip, series->parent, sizeof(series->parent));
	for (int commit = 1; commit <= PICK_COMMITS_MAX; commit++) {
		const char *message = pick->messages[commit] ?: "";
		char tree[OID_HEX_LEN + 1];

		if (pick_count(pick, commit) == 0)
			continue;
		git_oid_tostr(tree, sizeof(tree), &series->trees[commit]);
		if (!series_is_empty(series, commit) &&
		    author_commit(author, tree, message, tip, err) < 0)
			return err_wrap(err, "cannot %s commit %d, so no branch was made",
					author->signs ? "sign" : "write", commit);
		add_made_commit(made, message, series_is_empty(series, commit) ? "" : tip);
	}
	return 0;
}

static int sync_commits(const struct checkout *checkout, const struct ref_list *made,
			struct err *err)
{
	for (size_t i = 0; i < made->len; i++)
		if (made->items[i].oid[0] && durable_object(checkout, made->items[i].oid, err) < 0)
			return -1;
	return 0;
}

int publish_check_target(const struct target *target, struct err *err)
{
	AUTO(author_free) struct author author = { 0 };
	AUTO_FREE char *onto = NULL;

	if (branch_check_new(target->checkout, target->branch, err) < 0 ||
	    (target->onto && checkout_resolve(target->checkout, target->onto, &onto, err) < 0))
		return -1;
	return author_open(target->checkout, &author, err);
}

int publish_refuse_flags(const struct finding_list *flags, const char *hint, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO_FREE char *some = NULL;

	if (flags->len == 0)
		return 0;
	for (const struct finding *flag = flags->items; flag < flags->items + flags->len; flag++) {
		AUTO_FREE char *path = escape_dup(flag->path, ESCAPE_LINE);

		strv_push_owned(&names, xasprintf("%.100s (%s)", path, flag->trigger));
	}
	some = strv_join_some(&names, FLAGS_NAMED_MAX);
	err_set(err, "this would take %zu flagged file%s: %s", flags->len, plural(flags->len),
		some);
	return err_hint(err, "%s", hint);
}

static int plan(const struct pick *pick, const struct target *target, struct series *series,
		struct err *err)
{
	const struct project *project = &pick->draft->task.project;

	series->pack = transfer_scratch(project, err);
	series->large_files = transfer_scratch(project, err);
	if (series->pack < 0 || series->large_files < 0 ||
	    series_plan(pick, target, series, err) < 0)
		return -1;
	return publish_refuse_flags(&series->new_flags, NEW_FLAGS_HINT, err);
}

int publish_commits(const struct pick *pick, const struct target *target, struct ref_list *made,
		    struct err *err)
{
	AUTO_FREE char *reason =
		xasprintf("vmrun pick: from %s at %s", pick->draft->task.name, pick->draft->tip);
	AUTO(ref_list_free) struct ref_list commits = { 0 };
	AUTO(series_free) struct series series = SERIES_INIT;
	AUTO(author_free) struct author author = { 0 };
	char tip[OID_HEX_LEN + 1];

	if (branch_check_new(target->checkout, target->branch, err) < 0 ||
	    author_open(target->checkout, &author, err) < 0 ||
	    plan(pick, target, &series, err) < 0 || check_messages(pick, &series, err) < 0 ||
	    send_objects(pick, target, &series, err) < 0 ||
	    make_commits(pick, &series, &author, tip, &commits, err) < 0 ||
	    sync_commits(target->checkout, &commits, err) < 0 ||
	    branch_create(target->checkout, target->branch, tip, reason, err) < 0)
		return -1;
	for (size_t i = 0; i < commits.len; i++)
		ref_list_push(made, commits.items[i].name, commits.items[i].oid);
	return 0;
}
