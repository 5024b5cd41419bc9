#include "vmrun/draft/draft.h"

#include <stdio.h>

#include "common/base/alloc.h"
#include "common/base/cursor.h"
#include "common/base/str.h"
#include "common/text/suggest.h"
#include "vmrun/checkout/git.h"
#include "vmrun/draft/lineage.h"
#include "vmrun/launch/source.h"
#include "vmrun/project/seed.h"

#define BASE_TIMEOUT_MS (2 * 60 * 1000)
#define NO_MERGE_BASE 1 /* git's exit status */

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
	const char *tip;

	*out = (struct draft){ .branch = xstrdup(*slash ? slash + 1 : "latest") };
	if (task_read(places->state, task, &out->task, err) < 0)
		return -1;
	if (!out->task.launched)
		return err_set(err, "task %s has not started, so it has no work yet", task);
	source_refresh(places, &out->task);
	if (refs_read(&out->task.project, prefix, &branches, err) < 0 ||
	    libgit_open_clone(&out->task.project, &out->clone, err) < 0)
		return -1;
	/* Git worked out every id itself as the objects came in. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
	tip = ref_list_find(&branches, out->branch);
	if (!tip)
		return no_such_branch(out, &branches, err);
	return draft_pin(out, tip, err) < 0 ? -1
					    : lineage_find_ahead(places, out, &out->ahead, err);
}

/* From the raw object, since libgit2 refuses some commits that git takes. */
int draft_read_tree(const struct draft *draft, const char *commit, git_oid *tree, struct err *err)
{
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	AUTO(git_odb_object_free_ptr) git_odb_object *object = NULL;
	struct cursor text, key, hex;
	git_oid id;

	if (strlen(commit) != OID_HEX_LEN || git_oid_fromstr(&id, commit) < 0)
		return err_set(err, "'%s' is not the full id of a commit", commit);
	if (git_repository_odb(&odb, draft->clone) < 0 || git_odb_read(&object, odb, &id) < 0)
		return err_git(err, "cannot read commit %.12s", commit);
	text = cursor_over(git_odb_object_data(object), git_odb_object_size(object));
	if (git_odb_object_type(object) != GIT_OBJECT_COMMIT || !cursor_until(&text, ' ', &key) ||
	    !cursor_bytes(&text, OID_HEX_LEN, &hex) || git_oid_fromstrn(tree, hex.at, hex.left) < 0)
		return err_set(err, "%.12s is not a commit", commit);
	return 0;
}

static int list_given(const struct draft *draft, const char *sign, struct strv *revs,
		      struct err *err)
{
	AUTO_FREE char *prefix = xasprintf("refs/vmrun/%s/given/", draft->task.name);
	AUTO(ref_list_free) struct ref_list given = { 0 };

	if (refs_read(&draft->task.project, prefix, &given, err) < 0)
		return -1;
	for (size_t i = 0; i < given.len; i++)
		strv_push_owned(revs, xasprintf("%s%s", sign, given.items[i].oid));
	return (int)given.len;
}

int draft_exclude_given(const struct draft *draft, struct strv *revs, struct err *err)
{
	return list_given(draft, "^", revs, err) < 0 ? -1 : 0;
}

/* Sets *base to the newest commit that the tip shares with any given one, if there is one. */
static int find_shared(const struct draft *draft, const char *tip, char **base, struct err *err)
{
	AUTO(capture_free) struct capture io = { .timeout_ms = BASE_TIMEOUT_MS };
	AUTO(strv_free) struct strv args = { 0 };
	AUTO(git_free) struct git git = { 0 };
	int given, status;

	strv_extend(&args, ARGV("merge-base", tip));
	given = list_given(draft, "", &args, err);
	if (given <= 0)
		return given;
	git_for_store(draft->task.project.bare_clone, &git);
	status = git_try(&git, strv_array(&args), &io, err);
	if (status < 0)
		return -1;
	if (status == NO_MERGE_BASE && io.errors.len == 0)
		return 0;
	buf_chomp(&io.errors);
	if (status != 0)
		return err_set(err, "%s", buf_str(&io.errors));
	buf_chomp(&io.out);
	*base = buf_take(&io.out);
	return 0;
}

int draft_pin(struct draft *draft, const char *commit, struct err *err)
{
	AUTO_FREE char *base = NULL;
	git_oid tip_tree, base_tree = { 0 };
	bool shared;

	if (draft_read_tree(draft, commit, &tip_tree, err) < 0)
		return -1;
	if (find_shared(draft, commit, &base, err) < 0)
		return err_wrap(err, "cannot find the base of %.12s", commit);
	shared = base != NULL;
	if (!shared && seed_read_base(&draft->task.project, draft->task.name, &base, err) < 0)
		return -1;
	if (base && draft_read_tree(draft, base, &base_tree, err) < 0)
		return -1;
	memmove(draft->tip, commit, sizeof(draft->tip));
	snprintf(draft->base, sizeof(draft->base), "%s", base ?: "");
	draft->unrelated = base && !shared;
	draft->tip_tree = tip_tree;
	draft->base_tree = base_tree;
	return 0;
}

int draft_open_checkout(const struct draft *draft, struct checkout *out, struct err *err)
{
	AUTO(places_free) struct places places = { 0 };

	if (places_find(&places, err) < 0)
		return -1;
	if (checkout_open(".", out, err) == 0 && source_is_of_project(&places, &draft->task, out))
		return 0;
	checkout_free(out);
	if (source_open_checkout(&places, &draft->task, NULL, out, err) == 0)
		return 0;
	checkout_free(out);
	return -1;
}

void draft_free(struct draft *draft)
{
	task_free(&draft->task);
	free(draft->branch);
	strv_free(&draft->ahead);
	git_repository_free(draft->clone);
	*draft = (struct draft){ 0 };
}
