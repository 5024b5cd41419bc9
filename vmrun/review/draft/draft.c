#include "vmrun/review/draft/draft.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/text/suggest.h"
#include "vmrun/review/draft/git_query.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/task/client/save.h"

static int check_id(const char *commit, struct err *err)
{
	if (str_hex_len(commit) != OID_HEX_LEN || commit[OID_HEX_LEN])
		return err_set(err, "'%s' is not the full id of a commit", commit);
	return 0;
}

/* Sets *tree to the tree of any commit in the bare clone. */
static int read_tree(const struct draft *draft, const char *commit, git_oid *tree, struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };

	if (check_id(commit, err) < 0)
		return -1;
	if (git_query(draft, ARGV("log", "--no-walk", "--format=%T", commit, "--"), NULL, &lines,
		      err) < 0)
		return err_wrap(err, "cannot read commit %.12s", commit);
	if (lines.len != 1 || git_oid_fromstr(tree, lines.items[0]) < 0)
		return err_set(err, "%.12s is not a commit", commit);
	return 0;
}

/* The chain of tasks that a draft's task was started from, with --from. */

#define FROM_CHAIN_TASKS_MAX 100

/* Returns 1 if neither the draft nor the user's commits contain commit, 0 if they do, or -1. */
static int lacks(const struct draft *draft, const char *commit, struct err *err)
{
	AUTO(strv_free) struct strv known = { 0 };
	AUTO(strv_free) struct strv lacking = { 0 };

	strv_push_owned(&known, xasprintf("^%s", draft->tip));
	if (draft_list_given(draft, "^", &known, err) < 0 ||
	    git_query(draft, ARGV("rev-list", "--max-count=1", commit), &known, &lacking, err) < 0)
		return -1;
	return lacking.len > 0;
}

/*
 * Whether the child's parent has gained work. Compares trees, since a rebase changes commit ids and
 * adds no work.
 */
static int is_ahead(const struct draft *draft, const struct task *child, struct err *err)
{
	AUTO_FREE char *heads_prefix = xasprintf("refs/heads/%s/", child->from);
	AUTO_FREE char *marks_prefix = xasprintf("refs/vmrun/%s/", child->name);
	AUTO(ref_list_free) struct ref_list heads = { 0 };
	AUTO(ref_list_free) struct ref_list marks = { 0 };
	git_oid now, then = { 0 };
	const char *latest, *start;

	if (refs_read(&child->project, heads_prefix, &heads, err) < 0 ||
	    refs_read(&child->project, marks_prefix, &marks, err) < 0)
		return -1;
	latest = ref_list_find(&heads, "latest");
	start = ref_list_find(&marks, "start");
	if (!latest)
		return 0;
	if (read_tree(draft, latest, &now, err) < 0 ||
	    (start && read_tree(draft, start, &then, err) < 0))
		return -1;
	return git_oid_equal(&now, &then) ? 0 : lacks(draft, latest, err);
}

int draft_read_parent(const struct places *places, const struct task *child, const char *name,
		      struct task *out, struct err *err)
{
	if (!name)
		return 0;
	if (task_read(places->state, name, out, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	return out->created_s <= child->created_s && str_eq(out->project.id, child->project.id);
}

/*
 * Appends, nearest first, each task up the chain that has gained work since its child started from
 * it, unless the draft has that work. Running tasks are asked to save by deadline. A purged task
 * ends the chain.
 */
static int find_tasks_ahead(const struct places *places, const struct draft *draft,
			    int64_t deadline, struct strv *names, struct err *err)
{
	AUTO(task_free) struct task ancestor = { 0 };
	const struct task *child = &draft->task;

	for (int count = 0; count < FROM_CHAIN_TASKS_MAX; count++) {
		AUTO(task_free) struct task parent = { 0 };
		int found = draft_read_parent(places, child, child->from, &parent, err);
		int ahead;

		if (found <= 0)
			return found;
		saving_refresh(places, &parent, deadline);
		ahead = is_ahead(draft, child, err);
		if (ahead < 0)
			return err_wrap(err, "cannot compare the draft with task %s", parent.name);
		if (ahead)
			strv_push(names, parent.name);
		task_free(&ancestor);
		ancestor = parent;
		parent = (struct task){ 0 };
		child = &ancestor;
	}
	return 0;
}

static int no_such_branch(const struct draft *draft, const struct ref_list *branches,
			  struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	const char *near;

	if (branches->len == 0)
		return err_set(err, "task %s has no work yet", draft->task.name);
	for (size_t i = 0; i < branches->len; i++)
		strv_push(&names, branches->items[i].name);
	near = suggest(draft->branch, strv_array(&names));
	err_set(err, "task %s has no branch '%s'", draft->task.name, draft->branch);
	if (near)
		return err_hint(err, "Did you mean '%s/%s'?", draft->task.name, near);
	return err_hint(err, "See its branches with: vmrun show %s", draft->task.name);
}

int draft_open(const struct places *places, const char *name, struct draft *out, struct err *err)
{
	const char *slash = strchrnul(name, '/');
	AUTO_FREE char *task = xstrndup(name, slash - name);
	AUTO_FREE char *prefix = xasprintf("refs/heads/%s/", task);
	AUTO(ref_list_free) struct ref_list branches = { 0 };
	int64_t deadline = clock_deadline(DRAFT_SAVE_WAIT_MS);
	const char *tip;

	*out = (struct draft){ .branch = xstrdup(*slash ? slash + 1 : "latest") };
	if (task_read(places->state, task, &out->task, err) < 0)
		return -1;
	/* Another machine may have started the task since we last heard of it. */
	if (out->task.launched || task_is_away(&out->task))
		out->is_saving = !saving_refresh(places, &out->task, deadline);
	if (!out->task.launched)
		return err_set(err, "task %s has not started, so it has no work yet", task);
	if (refs_read(&out->task.project, prefix, &branches, err) < 0)
		return -1;
	tip = ref_list_find(&branches, out->branch);
	if (!tip)
		return no_such_branch(out, &branches, err);
	if (draft_set_tip(out, tip, err) < 0)
		return -1;
	return find_tasks_ahead(places, out, deadline, &out->ahead, err);
}

static int list_commits(const struct draft *draft, const char *folder, const char *prefix,
			struct strv *revs, struct err *err)
{
	AUTO(ref_list_free) struct ref_list refs = { 0 };

	if (refs_read(&draft->task.project, folder, &refs, err) < 0)
		return -1;
	for (size_t i = 0; i < refs.len; i++)
		strv_push_owned(revs, xasprintf("%s%s", prefix, refs.items[i].oid));
	return 0;
}

int draft_list_given(const struct draft *draft, const char *prefix, struct strv *revs,
		     struct err *err)
{
	AUTO_FREE char *folder = xasprintf("refs/vmrun/%s/given/", draft->task.name);

	return list_commits(draft, folder, prefix, revs, err);
}

int draft_set_tip_and_base(struct draft *draft, const char *commit, const char *base,
			   struct err *err)
{
	git_oid tip_tree, base_tree = { 0 };

	if (read_tree(draft, commit, &tip_tree, err) < 0 ||
	    (base[0] && read_tree(draft, base, &base_tree, err) < 0))
		return -1;
	memmove(draft->tip, commit, sizeof(draft->tip));
	snprintf(draft->base, sizeof(draft->base), "%s", base);
	draft->tip_tree = tip_tree;
	draft->base_tree = base_tree;
	return submodules_find(draft, err);
}

/*
 * Finds a draft's base: the user's commit that the draft is compared with. A "given" commit is one
 * that the task got from the user's checkout: at launch, through --from, or by `send`.
 */

/* How many of a draft's commits are searched for one that amends a commit of the user's. */
#define BASE_COMMITS_MAX 10000

/*
 * Git's merge base alone would not do. An agent that amends or resets away a commit of the user's
 * moves the merge base back, and whatever it took out of that commit would be in no diff.
 */

/* A commit's id, and then what `git commit --amend` leaves as it was. */
#define ID_AND_AMEND_KEY "--format=%H %P %at %<(80,trunc)%ae %<(200,trunc)%s"

/* Sets *shared to the merge base of the tip and the given commits, or to NULL if there is none. */
static int find_merge_base(const struct draft *draft, const char *tip, const struct strv *given,
			   char **shared, struct err *err)
{
	AUTO(strv_free) struct strv lines = { 0 };

	if (given->len > 0 && git_query(draft, ARGV("merge-base", tip), given, &lines, err) < 0)
		return -1;
	*shared = lines.len > 0 ? xstrdup(lines.items[0]) : NULL;
	return 0;
}

/* Returns 1 if any given commit is in the tip's history, 0 if none is, or -1. */
static int contains_given(const struct draft *draft, const char *tip, struct err *err)
{
	AUTO_FREE char *given = xasprintf("refs/vmrun/%s/given/", draft->task.name);
	AUTO(strv_free) struct strv lines = { 0 };

	if (git_query(draft, ARGV("for-each-ref", "--count=1", "--merged", tip, given), NULL,
		      &lines, err) < 0)
		return -1;
	return lines.len > 0;
}

static bool is_amended(const char *commit, const struct strv *agent_commits)
{
	for (size_t i = 0; i < agent_commits->len; i++)
		if (str_eq(strchrnul(commit, ' '), strchrnul(agent_commits->items[i], ' ')))
			return true;
	return false;
}

/*
 * Moves *base up from the merge base to a given commit that the draft has amended. If the draft has
 * kept no given commit at all, *base becomes the oldest given one. Commits that were sent and never
 * merged are passed over.
 */
static int find_rewritten(const struct draft *draft, const char *tip, const struct strv *given,
			  char **base, struct err *err)
{
	AUTO_FREE char *limit = xasprintf("--max-count=%d", BASE_COMMITS_MAX);
	AUTO_FREE char *since = xasprintf("^%s", *base);
	AUTO(strv_free) struct strv agent_commits = { 0 };
	AUTO(strv_free) struct strv user_commits = { 0 };
	int has_base = contains_given(draft, tip, err);

	if (has_base < 0 ||
	    git_query(draft, ARGV("log", ID_AND_AMEND_KEY, limit, since, tip), NULL, &agent_commits,
		      err) < 0 ||
	    git_query(draft,
		      ARGV("log", ID_AND_AMEND_KEY, "--ancestry-path", "--date-order", "--reverse",
			   since),
		      given, &user_commits, err) < 0)
		return -1;
	for (size_t i = 0; i < user_commits.len; i++) {
		AUTO_FREE char *id = xstrndup(user_commits.items[i], OID_HEX_LEN);

		if (strv_contains(given, id) &&
		    (!has_base || is_amended(user_commits.items[i], &agent_commits))) {
			str_replace(base, id);
			has_base = true;
		}
	}
	return 0;
}

/*
 * Sets *base to the user's commit of the submodule that tip is from, or to NULL if there is none.
 * If the agent has left that commit, it is still the base, as at the top.
 */
static int find_inner_base(const struct draft *draft, const char *tip, char **base, struct err *err)
{
	AUTO_FREE char *folder = xasprintf("refs/vmrun/%s/modules/", draft->task.name);
	AUTO(strv_free) struct strv given = { 0 };
	AUTO(strv_free) struct strv later = { 0 };

	if (list_commits(draft, folder, "", &given, err) < 0 ||
	    find_merge_base(draft, tip, &given, base, err) < 0)
		return -1;
	if (!*base || strv_contains(&given, *base))
		return 0;
	if (git_query(draft,
		      ARGV("for-each-ref", "--format=%(objectname)", "--contains", *base, folder),
		      NULL, &later, err) < 0)
		return -1;
	if (later.len > 0)
		str_replace(base, later.items[0]);
	return 0;
}

/* Sets *base, which the caller frees, or leaves it NULL if there is no commit to compare with. */
static int find_base(const struct draft *draft, const char *tip, char **base,
		     enum ancestry *ancestry, struct err *err)
{
	AUTO(strv_free) struct strv given = { 0 };
	AUTO_FREE char *shared = NULL;
	AUTO_FREE char *inner = NULL;
	bool is_inner = str_after(draft->branch, SUBMODULES_SAVED);

	*ancestry = ANCESTRY_DESCENDS;
	if (draft_list_given(draft, "", &given, err) < 0 ||
	    seed_read_base(&draft->task.project, draft->task.name, base, err) < 0 ||
	    find_merge_base(draft, tip, &given, &shared, err) < 0 ||
	    (is_inner && find_inner_base(draft, tip, &inner, err) < 0))
		return -1;
	/* A clone of the project that is nested in it is compared like the project. */
	if (inner || (is_inner && !shared)) {
		*ancestry = ANCESTRY_INNER;
		str_replace(base, inner);
		return 0;
	}
	if (!*base || (shared && str_eq(shared, *base)))
		return 0;
	if (!shared) {
		*ancestry = ANCESTRY_UNRELATED;
		return 0;
	}
	str_replace(base, shared);
	if (find_rewritten(draft, tip, &given, base, err) < 0)
		return -1;
	if (!str_eq(*base, shared))
		*ancestry = ANCESTRY_REWRITTEN;
	return 0;
}

int draft_set_tip(struct draft *draft, const char *commit, struct err *err)
{
	AUTO_FREE char *base = NULL;

	if (check_id(commit, err) < 0)
		return -1;
	if (find_base(draft, commit, &base, &draft->ancestry, err) < 0)
		return err_wrap(err, "cannot find the base of %.12s", commit);
	return draft_set_tip_and_base(draft, commit, base ?: "", err);
}

void draft_free(struct draft *draft)
{
	task_free(&draft->task);
	free(draft->branch);
	strv_free(&draft->ahead);
	submodule_list_free(&draft->submodules);
	git_repository_free(draft->clone);
	*draft = (struct draft){ 0 };
}
