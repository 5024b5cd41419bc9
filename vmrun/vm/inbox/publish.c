#include "vmrun/vm/inbox/publish.h"

#include <time.h>

#include "bridge/git/ref_names.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/wire/saves.h"
#include "vmrun/vm/inbox/pack.h"

struct plan {
	struct ref_list backups; /* keep old tips reachable: the replaced refs, or the journal */
	struct ref_list branches;
	struct ref_list undo; /* every ref of both lists, with its old id */
};

static const char *branch_of(const char *ref)
{
	return str_after(ref, BRANCH_PREFIX);
}

static bool deletes(const struct push *push, const char *ref)
{
	for (size_t i = 0; i < push->len; i++)
		if (!push->items[i].new_oid[0] && str_eq(push->items[i].ref, ref))
			return true;
	return false;
}

/* Refuses names like a and a/b together, unless a save deletes the other ref in the same push. */
static int check_no_name_clash(const struct client *client, const struct push *push,
			       const char *branch, const char *other_ref, struct err *err)
{
	if (branch_check_distinct(branch, branch_of(other_ref), err) == 0)
		return 0;
	return client->service->saves && deletes(push, other_ref) ? 0 : -1;
}

static int check_new_name(const struct client *client, const char *branch, const struct push *push,
			  const struct ref_list *refs, struct err *err)
{
	for (size_t i = 0; i < refs->len; i++)
		if (check_no_name_clash(client, push, branch, refs->items[i].name, err) < 0)
			return -1;
	for (size_t i = 0; i < push->len; i++)
		if (check_no_name_clash(client, push, branch, push->items[i].ref, err) < 0)
			return -1;
	return 0;
}

static int check_old_tip(const struct update *update, const struct ref_list *refs, struct err *err)
{
	const char *tip = ref_list_find(refs, update->ref);

	if (!tip && !update->new_oid[0])
		return err_set(err, "there is no branch '%s' to delete", branch_of(update->ref));
	if (!str_eq(tip ? tip : "", update->old_oid)) {
		err_set(err, "the branch '%s' changed during this push", branch_of(update->ref));
		return err_hint(err, "Fetch, then push again.");
	}
	return 0;
}

static int read_own_refs(const struct client *client, struct ref_list *out, struct err *err)
{
	AUTO(ref_list_free) struct ref_list all = { 0 };

	if (client_read_refs(client, &all, err) < 0)
		return -1;
	for (size_t i = 0; i < all.len; i++)
		if (client_may_change(client, all.items[i].name))
			ref_list_push(out, all.items[i].name, all.items[i].oid);
	return 0;
}

static int too_many_replaced(struct err *err)
{
	err_set(err, "a task may replace or delete %d tips at most", TASK_REPLACED_TIPS_MAX);
	return err_hint(err, "Push to a new branch.");
}

static int check_count(const struct service *service, size_t count, struct err *err)
{
	if (service->replaced_tips)
		return count > TASK_REPLACED_TIPS_MAX ? too_many_replaced(err) : 0;
	if (service->saves && count > SAVES_REFS_MAX)
		return err_set(err, "a task may have %d saved refs at most", SAVES_REFS_MAX);
	if (!service->saves && count > limit_get(LIMIT_BRANCHES)) {
		limit_describe(LIMIT_BRANCHES, err);
		return err_hint(err, "Or delete some with: git push origin --delete BRANCH");
	}
	return 0;
}

int publish_check(const struct client *client, const struct push *push, struct err *err)
{
	AUTO(ref_list_free) struct ref_list refs = { 0 };
	size_t count;

	if (read_own_refs(client, &refs, err) < 0)
		return -1;
	count = refs.len;
	for (size_t i = 0; i < push->len; i++) {
		const struct update *update = &push->items[i];
		const char *branch = branch_of(update->ref);

		if (client->service->replaced_tips && update->old_oid[0])
			return err_set(err, "a replaced tip cannot be changed or deleted");
		if (client->service->check_branch(branch, err) < 0 ||
		    check_old_tip(update, &refs, err) < 0 ||
		    (!update->old_oid[0] && check_new_name(client, branch, push, &refs, err) < 0))
			return -1;
		count = count + !update->old_oid[0] - !update->new_oid[0];
	}
	return count <= refs.len ? 0 : check_count(client->service, count, err);
}

static void plan_free(struct plan *plan)
{
	ref_list_free(&plan->backups);
	ref_list_free(&plan->branches);
	ref_list_free(&plan->undo);
}

static bool has_oid(const struct ref_list *refs, const char *oid)
{
	for (size_t i = 0; i < refs->len; i++)
		if (str_eq(refs->items[i].oid, oid))
			return true;
	return false;
}

static int plan_replaced_tips(const struct client *client, const struct push *push,
			      struct plan *plan, struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("refs/vmrun/%s/replaced/", client->task);
	AUTO(ref_list_free) struct ref_list kept = { 0 };
	long long now = time(NULL);
	struct ref_list from_there;
	size_t count;

	if (refs_read(client->project, prefix, &kept, err) < 0)
		return -1;
	from_there = ref_list_under(&kept, REPLACED_THERE);
	count = kept.len - from_there.len;
	for (size_t i = 0; i < push->len; i++) {
		const struct update *update = &push->items[i];
		AUTO_FREE char *ref = NULL;

		if (!update->old_oid[0] || (update->new_oid[0] && update->fast_forward) ||
		    has_oid(&from_there, update->old_oid))
			continue;
		if (++count > TASK_REPLACED_TIPS_MAX)
			return too_many_replaced(err);
		ref = xasprintf("%s%lld-%zu/%s", prefix, now, count, branch_of(update->ref));
		ref_list_push(&plan->backups, ref, update->old_oid);
		ref_list_push(&plan->undo, ref, "");
	}
	return 0;
}

static int make_plan(const struct client *client, const struct push *push, struct plan *plan,
		     struct err *err)
{
	if (!client->service->saves && plan_replaced_tips(client, push, plan, err) < 0)
		return -1;
	for (size_t i = 0; i < push->len; i++) {
		const struct update *update = &push->items[i];
		AUTO_FREE char *ref = client_ref_in_clone(client, update->ref);
		bool is_journal = str_eq(update->ref, SAVES_JOURNAL);

		if (is_journal && update->old_oid[0] && !update->fast_forward)
			return err_set(err, "the journal of saves can only move forward");
		ref_list_push(is_journal ? &plan->backups : &plan->branches, ref, update->new_oid);
		ref_list_push(&plan->undo, ref, update->old_oid);
	}
	return 0;
}

/* Puts back whatever a failed write changed. Returns true if no ref is left changed. */
static bool roll_back(const struct project *project, const struct plan *plan)
{
	AUTO(ref_list_free) struct ref_list now = { 0 };
	AUTO(ref_list_free) struct ref_list needed = { 0 };
	struct err ignored;

	if (refs_read(project, "refs/", &now, &ignored) < 0)
		return false;
	for (size_t i = plan->undo.len; i-- > 0;) {
		const struct ref *before = &plan->undo.items[i];
		const char *oid = ref_list_find(&now, str_after(before->name, "refs/"));

		if (!str_eq(oid ? oid : "", before->oid))
			ref_list_push(&needed, before->name, before->oid);
	}
	return needed.len == 0 || refs_write(project, &needed, &ignored) == 0;
}

static int apply_plan(const struct project *project, const struct plan *plan, struct pack *pack,
		      struct err *err)
{
	/* In this order, no crash leaves a ref without its objects or an old tip without a ref. */
	if (pack_place(pack, err) == 0 &&
	    (plan->backups.len == 0 || refs_write(project, &plan->backups, err) == 0) &&
	    refs_write(project, &plan->branches, err) == 0)
		return 0;
	/* Spare objects are harmless; a ref without its objects is not. */
	if (roll_back(project, plan))
		pack_withdraw(pack);
	return err_wrap(err, "cannot publish");
}

int publish(const struct client *client, const struct inbox *inbox, const struct push *push,
	    struct err *err)
{
	AUTO_FREE char *objects = project_task_objects(client->project, client->task);
	AUTO(pack_free) struct pack pack = { 0 };
	AUTO(plan_free) struct plan plan = { 0 };
	AUTO_FD int lock = -1;

	if (pack_take(inbox->dir, objects, &pack, err) < 0)
		return err_wrap(err, "cannot publish");
	lock = project_lock(client->project, err);
	if (lock < 0)
		return err_wrap(err, "cannot publish");
	if (pack_check_room(&pack, objects, err) < 0 || publish_check(client, push, err) < 0 ||
	    make_plan(client, push, &plan, err) < 0)
		return -1;
	return apply_plan(client->project, &plan, &pack, err);
}
