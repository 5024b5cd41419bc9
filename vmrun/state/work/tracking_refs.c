#include "vmrun/state/work/tracking_refs.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/state/checkout/reachable.h"
#include "vmrun/state/project/fetch.h"
#include "vmrun/state/project/location.h"
#include "vmrun/state/work/work.h"

/* The user's own refs. Ours do not count, since a fetch may move them. */
#define USERS_REFS ARGV("--branches", "--tags", "--exclude=vmrun/*", "--remotes")

/* All refs here are named TASK/BRANCH. */
struct plan {
	struct git git;
	struct ref_list tracked; /* in the checkout now, sorted */
	struct ref_list changes; /* to tracked */
	/* changed refs whose old tip is not of the task that now has the name */
	struct ref_list foreign;
	struct strv common; /* commits that the checkout is likely to have */
};

static void plan_free(struct plan *plan)
{
	git_free(&plan->git);
	ref_list_free(&plan->tracked);
	ref_list_free(&plan->changes);
	ref_list_free(&plan->foreign);
	strv_free(&plan->common);
}

static void add_named(struct ref_list *list, const char *task, const char *name, const char *oid)
{
	AUTO_FREE char *full = xasprintf("%s/%s", task, name);

	ref_list_push(list, full, oid);
}

static void list_wanted(const struct work *work, struct ref_list *wanted)
{
	const struct ref_list *branches = &work->branches;

	for (const struct ref *ref = branches->items; ref < branches->items + branches->len; ref++)
		add_named(wanted, work->task->name, ref->name, ref->oid);
	for (const struct work_tip *tip = work->tips; tip < work->tips + work->len; tip++)
		if (!tip->is_branch)
			add_named(wanted, work->task->name, tip->name, tip->oid);
	ref_list_sort(wanted);
}

/* Plans the changes that turn have into want, and lists in old the refs that lose their tip. */
static void compare(const struct ref_list *have, const struct ref_list *want, struct plan *plan,
		    struct ref_list *old)
{
	for (const struct ref *ref = want->items; ref < want->items + want->len; ref++)
		if (!str_eq(ref_list_find_sorted(have, ref->name) ?: "", ref->oid))
			ref_list_push(&plan->changes, ref->name, ref->oid);
	for (const struct ref *ref = have->items; ref < have->items + have->len; ref++) {
		const char *next = ref_list_find_sorted(want, ref->name);

		if (!next)
			ref_list_push(&plan->changes, ref->name, "");
		if (!next || !str_eq(next, ref->oid))
			ref_list_push(old, ref->name, ref->oid);
		strv_push(&plan->common, ref->oid);
	}
}

static int plan_task(const char *state_dir, const struct task *task, struct plan *plan,
		     struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("%s/", task->name);
	const struct ref_list have = ref_list_under(&plan->tracked, prefix);
	AUTO(ref_list_free) struct ref_list want = { 0 };
	AUTO(ref_list_free) struct ref_list old = { 0 };
	AUTO(commit_set_free) struct commit_set own = { 0 };
	AUTO(work_free) struct work work = { 0 };

	if (work_read(state_dir, task, &work, err) < 0)
		return -1;
	list_wanted(&work, &want);
	compare(&have, &want, plan, &old);
	for (size_t i = 0; i < work.internal_refs.len; i++)
		if (str_after(work.internal_refs.items[i].name, "given/"))
			strv_push(&plan->common, work.internal_refs.items[i].oid);
	if (old.len > 0 && work_list_commits(task, &own, err) < 0)
		return -1;
	for (const struct ref *ref = old.items; ref < old.items + old.len; ref++)
		if (!commit_set_has(&own, ref->oid))
			ref_list_push(&plan->foreign, ref->name, ref->oid);
	return 0;
}

/* Lists ref under the first free TASK@N, unless an earlier TASK@N has the same tip. */
static void set_aside(const struct ref_list *tracked, const struct ref *ref, struct ref_list *out)
{
	int task_len = (int)strcspn(ref->name, "/");

	for (unsigned number = 1;; number++) {
		AUTO_FREE char *prefix = xasprintf("%.*s@%u/", task_len, ref->name, number);
		AUTO_FREE char *name = xasprintf("%s%s", prefix, ref->name + task_len + 1);
		const struct ref_list taken = ref_list_under(tracked, prefix);

		if (str_eq(ref_list_find(&taken, name) ?: "", ref->oid))
			return;
		if (taken.len == 0) {
			ref_list_push(out, name, ref->oid);
			return;
		}
	}
}

/* Lists under new names the foreign tips that none of the user's own refs reaches. */
static int plan_keeping(const struct plan *plan, struct ref_list *kept, struct err *err)
{
	const struct ref_list *foreign = &plan->foreign;
	AUTO(strset_free) struct strset safe = { 0 };
	AUTO(strv_free) struct strv ids = { 0 };

	for (size_t i = 0; i < foreign->len; i++)
		strv_push(&ids, foreign->items[i].oid);
	if (reachable_find(&plan->git, USERS_REFS, &ids, &safe, err) < 0)
		return -1;
	for (size_t i = 0; i < foreign->len; i++)
		if (!strset_has(&safe, foreign->items[i].oid))
			set_aside(&plan->tracked, &foreign->items[i], kept);
	return 0;
}

static void report(const struct ref_list *changes, struct ref_list *changed)
{
	for (size_t i = 0; i < changes->len; i++)
		add_named(changed, "vmrun", changes->items[i].name, changes->items[i].oid);
}

int tracking_refs_update(const char *state_dir, const struct task *tasks, size_t len,
			 const struct checkout *checkout, struct ref_list *changed, struct err *err)
{
	const struct project *project = &tasks->project;
	AUTO(ref_list_free) struct ref_list kept = { 0 };
	AUTO(plan_free) struct plan plan = { 0 };

	git_for_checkout(checkout, &plan.git);
	if (fetch_read_tracked(&plan.git, NULL, &plan.tracked, err) < 0)
		return -1;
	for (size_t i = 0; i < len; i++)
		if (plan_task(state_dir, &tasks[i], &plan, err) < 0)
			return -1;
	if (plan_keeping(&plan, &kept, err) < 0 ||
	    fetch_refs(project, checkout, &kept, &plan.common, err) < 0 ||
	    (plan.foreign.len > 0 && fetch_sync(checkout, NULL, err) < 0))
		return -1;
	report(&kept, changed);
	if (fetch_refs(project, checkout, &plan.changes, &plan.common, err) < 0 ||
	    fetch_sync(checkout, len == 1 ? tasks->name : NULL, err) < 0)
		return -1;
	report(&plan.changes, changed);
	return location_note(project, checkout, err);
}
