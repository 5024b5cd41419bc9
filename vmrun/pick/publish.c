/*
 * Works out every tree in memory first. Only then does it write to the checkout: objects, commits,
 * and last the branch, so that a failure leaves at most objects that nothing refers to.
 */
#include "vmrun/pick/publish.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "vmrun/checkout/durable.h"
#include "vmrun/pick/author.h"
#include "vmrun/pick/branch.h"
#include "vmrun/pick/compose.h"
#include "vmrun/pick/deliver.h"
#include "vmrun/pick/filtered.h"
#include "vmrun/pick/replay.h"
#include "vmrun/project/fetch.h"

#define BLANKS " \t\r\n"

struct series {
	struct bench bench;
	struct pointers pointers;
	char parent[OID_HEX_LEN + 1]; /* of the first commit; empty if it has none */

	/* By commit, after the parent's. A number that was not chosen repeats the tree before. */
	git_oid trees[PICK_COMMITS_MAX + 1];
};

static void series_free(struct series *series)
{
	pointers_free(&series->pointers);
	bench_free(&series->bench);
}

static bool is_chosen(const struct pick *pick, int commit)
{
	for (size_t i = 0; i < pick->len; i++)
		if (pick->items[i].choice == commit)
			return true;
	return false;
}

static bool is_empty(const struct series *series, int commit)
{
	return git_oid_equal(&series->trees[commit - 1], &series->trees[commit]);
}

/* Asks git for the tree too, since libgit2 cannot parse every commit. */
static int start_at_onto(const struct target *target, struct series *series, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(git_free) struct git git = { 0 };
	AUTO_FREE char *commit = NULL;
	AUTO_FREE char *tree = NULL;

	if (checkout_resolve(target->checkout, target->onto, &commit, err) < 0)
		return -1;
	snprintf(series->parent, sizeof(series->parent), "%s", commit);
	tree = xasprintf("%s^{tree}", commit);
	git_for_checkout(target->checkout, &git);
	if (git_run(&git, ARGV("rev-parse", "--verify", tree), &io, err) < 0 ||
	    git_oid_fromstr(&series->trees[0], buf_str(&io.out)) < 0)
		return err_set(err, "the checkout lacks the files of '%s'", target->onto);
	return 0;
}

static int plan_series(const struct pick *pick, const struct target *target, struct series *series,
		       struct err *err)
{
	const struct bench *bench = &series->bench;
	bool any_chosen = false, any_change = false;
	git_oid before, after;

	if (bench_open(pick->draft, target->checkout, &series->bench, err) < 0)
		return -1;
	series->pointers.bench = bench;
	if (filtered_refuse(pick, target->checkout, &series->pointers, err) < 0)
		return -1;
	series->trees[0] = before = bench->base_tree;
	memcpy(series->parent, pick->draft->base, sizeof(series->parent));
	if (target->onto && start_at_onto(target, series, err) < 0)
		return -1;
	for (int commit = 1; commit <= PICK_COMMITS_MAX; commit++) {
		series->trees[commit] = series->trees[commit - 1];
		if (!is_chosen(pick, commit))
			continue;
		if (compose_tree(pick, commit, bench, &series->pointers, &after, err) < 0)
			return -1;
		/* Without onto this merges nothing: the tree is always the one before. */
		if (replay_change(bench, &before, &after, &series->trees[commit], err) < 0)
			return err_wrap(err, "cannot put commit %d on '%s'", commit,
					target->onto ?: "the base");
		before = after;
		any_chosen = true;
		any_change |= !is_empty(series, commit);
	}
	if (!any_chosen)
		return err_set(err, "nothing was chosen, so there is nothing to commit");
	if (!any_change)
		return err_set(err,
			       "there is nothing to commit: '%s' already has all that was chosen",
			       target->onto ?: "the base");
	return 0;
}

static int check_messages(const struct pick *pick, const struct series *series, struct err *err)
{
	for (int commit = 1; commit <= PICK_COMMITS_MAX; commit++) {
		const char *message = pick->messages[commit] ?: "";

		if (!is_empty(series, commit) && !message[strspn(message, BLANKS)])
			return err_set(err, "commit %d has no message", commit);
	}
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
	if (deliver_trees(&series->bench, project, checkout, series->trees,
			  ARRAY_LEN(series->trees), err) < 0 ||
	    durable_packs(checkout, err) < 0)
		return -1;
	return pointers_store(&series->pointers, checkout, err);
}

static void note_commit(struct ref_list *list, const char *message, const char *id)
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

		if (!is_chosen(pick, commit))
			continue;
		git_oid_tostr(tree, sizeof(tree), &series->trees[commit]);
		if (!is_empty(series, commit) && author_commit(author, tree, message, tip, err) < 0)
			return err_wrap(err, "cannot %s commit %d, so no branch was made",
					author->signs ? "sign" : "write", commit);
		note_commit(made, message, is_empty(series, commit) ? "" : tip);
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

int publish_rehearse(const struct pick *pick, const struct target *target, struct err *err)
{
	AUTO(series_free) struct series series = { 0 };

	return plan_series(pick, target, &series, err);
}

int publish_commits(const struct pick *pick, const struct target *target, struct ref_list *made,
		    struct err *err)
{
	AUTO_FREE char *reason =
		xasprintf("vmrun pick: from %s at %s", pick->draft->task.name, pick->draft->tip);
	AUTO(ref_list_free) struct ref_list commits = { 0 };
	AUTO(series_free) struct series series = { 0 };
	AUTO(author_free) struct author author = { 0 };
	char tip[OID_HEX_LEN + 1];

	if (branch_check_new(target->checkout, target->branch, err) < 0 ||
	    author_open(target->checkout, &author, err) < 0 ||
	    plan_series(pick, target, &series, err) < 0 || check_messages(pick, &series, err) < 0 ||
	    send_objects(pick, target, &series, err) < 0 ||
	    make_commits(pick, &series, &author, tip, &commits, err) < 0 ||
	    sync_commits(target->checkout, &commits, err) < 0 ||
	    branch_create(target->checkout, target->branch, tip, reason, err) < 0)
		return -1;
	for (size_t i = 0; i < commits.len; i++)
		ref_list_push(made, commits.items[i].name, commits.items[i].oid);
	return 0;
}
