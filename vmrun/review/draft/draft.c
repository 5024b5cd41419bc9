#include "vmrun/review/draft/draft.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/text/suggest.h"
#include "vmrun/review/draft/base.h"
#include "vmrun/review/draft/from_chain.h"
#include "vmrun/review/draft/git_query.h"
#include "vmrun/task/client/save.h"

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
	if (!out->task.launched)
		return err_set(err, "task %s has not started, so it has no work yet", task);
	out->is_saving = !saving_refresh(places, &out->task, deadline);
	if (refs_read(&out->task.project, prefix, &branches, err) < 0)
		return -1;
	tip = ref_list_find(&branches, out->branch);
	if (!tip)
		return no_such_branch(out, &branches, err);
	if (draft_set_tip(out, tip, err) < 0)
		return -1;
	return from_chain_find_ahead(places, out, deadline, &out->ahead, err);
}

static int check_id(const char *commit, struct err *err)
{
	if (str_hex_len(commit) != OID_HEX_LEN || commit[OID_HEX_LEN])
		return err_set(err, "'%s' is not the full id of a commit", commit);
	return 0;
}

int draft_read_tree(const struct draft *draft, const char *commit, git_oid *tree, struct err *err)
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

int draft_list_given(const struct draft *draft, const char *prefix, struct strv *revs,
		     struct err *err)
{
	AUTO_FREE char *folder = xasprintf("refs/vmrun/%s/given/", draft->task.name);
	AUTO(ref_list_free) struct ref_list given = { 0 };

	if (refs_read(&draft->task.project, folder, &given, err) < 0)
		return -1;
	for (size_t i = 0; i < given.len; i++)
		strv_push_owned(revs, xasprintf("%s%s", prefix, given.items[i].oid));
	return 0;
}

int draft_set_tip_and_base(struct draft *draft, const char *commit, const char *base,
			   struct err *err)
{
	git_oid tip_tree, base_tree = { 0 };

	if (draft_read_tree(draft, commit, &tip_tree, err) < 0 ||
	    (base[0] && draft_read_tree(draft, base, &base_tree, err) < 0))
		return -1;
	memmove(draft->tip, commit, sizeof(draft->tip));
	snprintf(draft->base, sizeof(draft->base), "%s", base);
	draft->tip_tree = tip_tree;
	draft->base_tree = base_tree;
	return 0;
}

int draft_set_tip(struct draft *draft, const char *commit, struct err *err)
{
	AUTO_FREE char *base = NULL;

	if (check_id(commit, err) < 0)
		return -1;
	if (base_find(draft, commit, &base, &draft->ancestry, err) < 0)
		return err_wrap(err, "cannot find the base of %.12s", commit);
	return draft_set_tip_and_base(draft, commit, base ?: "", err);
}

void draft_free(struct draft *draft)
{
	task_free(&draft->task);
	free(draft->branch);
	strv_free(&draft->ahead);
	git_repository_free(draft->clone);
	*draft = (struct draft){ 0 };
}
