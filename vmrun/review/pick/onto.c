#include "vmrun/review/pick/onto.h"

#include <stdio.h>
#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "common/record/record.h"
#include "vmrun/state/checkout/git.h"

#define RECORD "picked.json"
#define FORMAT 1
#define LOCK "picked.lock"
#define LOCK_TIMEOUT_MS 10000

/* A forgotten drop is only asked about again. This keeps the record under RECORD_MAX. */
#define DROPPED_MAX 10000

/* Asks git for the tree too, since libgit2 cannot parse every commit. */
int onto_resolve(const struct checkout *checkout, const char *rev, char commit[OID_HEX_LEN + 1],
		 git_oid *tree, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(git_free) struct git git = { 0 };
	AUTO_FREE char *id = NULL;
	AUTO_FREE char *name = NULL;

	if (checkout_resolve(checkout, rev, &id, err) < 0)
		return -1;
	snprintf(commit, OID_HEX_LEN + 1, "%s", id);
	name = xasprintf("%s^{tree}", id);
	git_for_checkout(checkout, &git);
	if (git_run(&git, ARGV("rev-parse", "--verify", name), &io, err) < 0 ||
	    git_oid_fromstr(tree, buf_str(&io.out)) < 0)
		return err_set(err, "the checkout lacks the files of '%s'", rev);
	return 0;
}

/* Returns the array of picks, which the caller releases, or NULL. */
static json_t *read_picks(const struct draft *draft, struct err *err)
{
	AUTO_FREE char *path = task_path(&draft->task, RECORD);
	json_auto_t *record = record_read(path, FORMAT, err);
	json_t *picks = json_object_get(record, "picks");

	if (!record && err->code != ENOENT) {
		err_hint(err, "Remove that file, which only says what earlier picks took.");
		return NULL;
	}
	return json_is_array(picks) ? json_incref(picks) : json_array();
}

static const char *text_of(const json_t *pick, const char *key)
{
	return json_string_value(json_object_get(pick, key)) ?: "";
}

/* What was taken from another branch, or on another base, would look like work to undo. */
static bool is_of_draft(const json_t *pick, const struct draft *draft)
{
	AUTO_FREE char *branch = record_get_string(pick, "branch");

	return branch && str_eq(branch, draft->branch) &&
	       str_eq(text_of(pick, "base"), draft->base);
}

static int list_trees(const struct checkout *checkout, const char *commit, struct strv *trees,
		      struct err *err)
{
	AUTO_FREE char *limit = xasprintf("--max-count=%d", ONTO_COMMITS_MAX);
	AUTO(git_free) struct git git = { 0 };

	git_for_checkout(checkout, &git);
	return git_run_lines(&git, ARGV("rev-list", limit, "--format=%T", commit, "--"), NULL,
			     trees, err);
}

int onto_open(const struct draft *draft, const struct checkout *checkout, const char *rev,
	      struct onto *out, struct err *err)
{
	AUTO(strv_free) struct strv history = { 0 };
	json_auto_t *picks = read_picks(draft, err);
	char commit[OID_HEX_LEN + 1];

	if (!picks || onto_resolve(checkout, rev, commit, &out->tree, err) < 0 ||
	    (json_array_size(picks) > 0 && list_trees(checkout, commit, &history, err) < 0))
		return -1;
	for (size_t i = 0; i < json_array_size(picks) && out->len < ONTO_PICKS_MAX; i++) {
		const json_t *pick = json_array_get(picks, i);
		git_oid taken;

		if (!is_of_draft(pick, draft) ||
		    git_oid_fromstr(&taken, text_of(pick, "taken")) < 0)
			continue;
		out->taken[out->len++] = taken;
		if (!strv_contains(&history, text_of(pick, "result")))
			continue;
		out->contained = taken;
		strv_free(&out->dropped);
		record_get_strings(pick, "dropped", &out->dropped);
	}
	return 0;
}

void onto_free(struct onto *onto)
{
	strv_free(&onto->dropped);
}

int onto_record_pick(const struct draft *draft, const git_oid *result, const git_oid *taken,
		     const struct strv *dropped, struct err *err)
{
	AUTO_FREE char *lock_path = task_path(&draft->task, LOCK);
	AUTO_FREE char *path = task_path(&draft->task, RECORD);
	AUTO_FD int lock = file_lock(lock_path, LOCK_EX, LOCK_TIMEOUT_MS, err);
	json_auto_t *picks = lock < 0 ? NULL : read_picks(draft, err);
	json_auto_t *record = json_object();
	struct strv kept = { dropped->items, MIN(dropped->len, DROPPED_MAX), 0 };
	json_t *pick;

	if (!picks)
		return -1;
	pick = json_pack("{so ss so}", "branch", record_string(draft->branch), "base", draft->base,
			 "dropped", record_strings(&kept));
	json_object_set_new(pick, "result", json_string(git_oid_tostr_s(result)));
	json_object_set_new(pick, "taken", json_string(git_oid_tostr_s(taken)));
	json_array_append_new(picks, pick);
	while (json_array_size(picks) > ONTO_PICKS_MAX)
		json_array_remove(picks, 0);
	json_object_set(record, "picks", picks);
	return record_write(path, FORMAT, record, err);
}
