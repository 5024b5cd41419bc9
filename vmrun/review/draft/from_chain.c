#include "vmrun/review/draft/from_chain.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/review/draft/git_query.h"
#include "vmrun/task/client/save.h"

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
	if (draft_read_tree(draft, latest, &now, err) < 0 ||
	    (start && draft_read_tree(draft, start, &then, err) < 0))
		return -1;
	return git_oid_equal(&now, &then) ? 0 : lacks(draft, latest, err);
}

/* Returns 1, 0 if the parent has gone, or -1. A newer task may have taken a purged task's name. */
static int read_parent(const struct places *places, const struct task *child, struct task *out,
		       struct err *err)
{
	if (!child->from)
		return 0;
	if (task_read(places->state, child->from, out, err) < 0)
		return err->code == ENOENT ? 0 : -1;
	return out->created_s <= child->created_s && str_eq(out->project.id, child->project.id);
}

int from_chain_find_ahead(const struct places *places, const struct draft *draft, int64_t deadline,
			  struct strv *names, struct err *err)
{
	AUTO(task_free) struct task ancestor = { 0 };
	const struct task *child = &draft->task;

	for (int count = 0; count < FROM_CHAIN_TASKS_MAX; count++) {
		AUTO(task_free) struct task parent = { 0 };
		int found = read_parent(places, child, &parent, err);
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
