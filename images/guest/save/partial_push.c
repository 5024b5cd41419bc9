/* After the host has refused a save: pushes the good refs, and cut-down copies of the rest. */

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/os/file.h"
#include "common/wire/saves.h"
#include "images/guest/save/commit_copy.h"
#include "images/guest/save/push.h"

#define DROPPED_NAMED_MAX 3
/* If the files are too large together, the last try keeps only those under limit / 256. */
#define SMALL_FILE_DIVISOR 256

struct partial_push {
	struct push *push;
	struct strv *left_out;
	struct ref_list host;
	int refusals;
};

static void partial_push_free(struct partial_push *partial)
{
	ref_list_free(&partial->host);
}

/* Returns 1 if the host took the changes, 0 if it refused, or -1. */
static int try_push(struct partial_push *partial, const struct ref *changes, size_t count,
		    struct err *err)
{
	if (partial->refusals == PARTIAL_PUSH_REFUSALS_MAX)
		return -1;
	if (push_changes(partial->push, changes, count, err) == 0)
		return 1;
	partial->refusals++;
	return partial->push->refused ? 0 : -1;
}

static int list_new_commits(const struct partial_push *partial, const char *tip, struct strv *out,
			    struct err *err)
{
	const struct save_repo *save_repo = partial->push->save_repo;
	AUTO_FREE char *shallow = xasprintf("%s/shallow", save_repo->scratch_dir);
	AUTO_FREE char *roots = strv_join(&save_repo->shallow, "\n");
	AUTO(buf_free) struct buf revs = { 0 };
	const struct save_git git = { .save_repo = save_repo, .input = &revs };

	buf_printf(&revs, "%s\n", tip);
	for (size_t i = 0; i < partial->host.len; i++)
		buf_printf(&revs, "^%s\n", partial->host.items[i].oid.hex);
	if (file_write(shallow, roots, strlen(roots), 0600, err) < 0)
		return -1;
	return save_git_list(&git,
			     ARGV("--shallow-file", shallow, "rev-list", "--ignore-missing",
				  "--stdin", "--topo-order", "--reverse", "--parents"),
			     '\n', out, err);
}

/* Like try_push(), for a copy without the files over file_max, which it names in *dropped. */
static int try_copy(struct partial_push *partial, const struct ref *change, uint64_t file_max,
		    char **dropped, struct err *err)
{
	AUTO(commit_copier_free)
	struct commit_copier copier = { .save_repo = partial->push->save_repo,
					.file_max = file_max };
	AUTO(strv_free) struct strv commits = { 0 };
	struct ref copy = *change;
	int taken;

	if (list_new_commits(partial, change->oid.hex, &commits, err) < 0 ||
	    commit_copy_all(&copier, &commits, err) < 0 || commits.len == 0)
		return 0;
	copy.oid = oid_parse(ref_list_find(&copier.copies, change->oid.hex));
	taken = try_push(partial, &copy, 1, err);
	if (taken > 0 && copier.dropped.len > 0)
		*dropped = strv_join_some(&copier.dropped, DROPPED_NAMED_MAX);
	return taken;
}

static uint64_t largest_file_that_fits(void)
{
	return MIN(MIN(limit_get(LIMIT_FILE_SIZE), limit_get(LIMIT_PUSH_SIZE)),
		   MIN(limit_get(LIMIT_INFLATED_SIZE), limit_get(LIMIT_STORAGE)));
}

/* On entry, err says why the host refused the change. */
static int replace_with_copy(struct partial_push *partial, const struct ref *change,
			     struct err *err)
{
	const char *name = str_after(change->name, "refs/heads/");
	const struct err refusal = *err;
	uint64_t file_max = largest_file_that_fits();
	AUTO_FREE char *dropped = NULL;
	AUTO_FREE char *what = NULL;
	int taken = 0;

	if (change->oid.hex[0])
		taken = try_copy(partial, change, file_max, &dropped, err);
	if (change->oid.hex[0] && taken == 0)
		taken = try_copy(partial, change, file_max / SMALL_FILE_DIVISOR, &dropped, err);
	if (dropped)
		what = xasprintf("%s lacks %s", name, dropped);
	else
		what = xasprintf(taken > 0 ? "%s is only a copy" : "%s is missing", name);
	strv_push_owned(partial->left_out, xasprintf("%s, since %s", what, refusal.text));
	return taken < 0 ? -1 : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the count */
static int push_by_halves(struct partial_push *partial, const struct ref *changes, size_t count,
			  struct err *err)
{
	int taken = count > PUSH_BATCH_MAX ? 0 : try_push(partial, changes, count, err);

	if (taken != 0)
		return MIN(taken, 0);
	if (count == 1)
		return replace_with_copy(partial, changes, err);
	if (push_by_halves(partial, changes, count / 2, err) < 0)
		return -1;
	return push_by_halves(partial, changes + count / 2, count - count / 2, err);
}

int partial_push(struct push *push, struct strv *left_out, struct err *err)
{
	AUTO(partial_push_free)
	struct partial_push partial = { .push = push, .left_out = left_out };
	AUTO(ref_list_free) struct ref_list changes = { 0 };
	size_t first;

	if (push_list_changes(push, &partial.host, &changes, err) < 0)
		return -1;
	/* latest matters most, so it goes first and alone. */
	first = changes.len > 0 && str_eq(changes.items[0].name, SAVES_LATEST);
	if ((first > 0 && push_by_halves(&partial, changes.items, 1, err) < 0) ||
	    (changes.len > first &&
	     push_by_halves(&partial, changes.items + first, changes.len - first, err) < 0))
		strv_push_owned(left_out,
				xasprintf("other branches are missing, since %s", err->text));
	return 0;
}
