#include "images/guest/save/partial_push.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/limits/limits.h"
#include "common/os/file.h"
#include "common/wire/saves.h"
#include "images/guest/save/commit_copy.h"

#define DROPPED_NAMED_MAX 3
/* If files that each fit are too much together, the last try is with those up to this share. */
#define SMALL_FILE_DIVISOR 256

struct salvage {
	struct delivery *delivery;
	struct strv *left_out;
	struct tips host;
	int refusals;
};

static void salvage_free(struct salvage *salvage)
{
	tips_free(&salvage->host);
}

/* Returns 1 if the host took them, 0 if it refused, or -1. */
static int try_push(struct salvage *salvage, const struct tip *changes, size_t count,
		    struct err *err)
{
	if (salvage->refusals == SALVAGE_REFUSALS_MAX)
		return -1;
	if (deliver_some(salvage->delivery, changes, count, err) == 0)
		return 1;
	salvage->refusals++;
	return salvage->delivery->refused ? 0 : -1;
}

static int list_new_commits(const struct salvage *salvage, const char *tip, struct strv *out,
			    struct err *err)
{
	const struct vault *vault = salvage->delivery->vault;
	AUTO_FREE char *shallow = xasprintf("%s/shallow", vault->scratch_dir);
	AUTO_FREE char *roots = strv_join(&vault->shallow, "\n");
	AUTO(buf_free) struct buf revs = { 0 };
	AUTO(vault_call_free) struct vault_call call = { .input = &revs };

	buf_printf(&revs, "%s\n", tip);
	for (size_t i = 0; i < salvage->host.len; i++)
		buf_printf(&revs, "^%s\n", salvage->host.items[i].oid.hex);
	if (file_write(shallow, roots, strlen(roots), 0600, err) < 0)
		return -1;
	return vault_git_list(vault, &call,
			      ARGV("--shallow-file", shallow, "rev-list", "--ignore-missing",
				   "--stdin", "--topo-order", "--reverse", "--parents"),
			      '\n', out, err);
}

/* As try_push(), for a copy with no file over file_max. Names those in *dropped, if any. */
static int try_copy(struct salvage *salvage, const struct tip *change, uint64_t file_max,
		    char **dropped, struct err *err)
{
	AUTO(rewrite_free)
	struct rewrite rewrite = { .vault = salvage->delivery->vault, .file_max = file_max };
	AUTO(strv_free) struct strv commits = { 0 };
	struct tip copy = *change;
	int taken;

	if (list_new_commits(salvage, change->oid.hex, &commits, err) < 0 ||
	    rewrite_commits(&rewrite, &commits, err) < 0 || commits.len == 0)
		return 0;
	copy.oid = oid_parse(tips_find(&rewrite.copies, change->oid.hex));
	taken = try_push(salvage, &copy, 1, err);
	if (taken > 0 && rewrite.dropped.len > 0)
		*dropped = strv_join_some(&rewrite.dropped, DROPPED_NAMED_MAX);
	return taken;
}

static uint64_t largest_file_that_fits(void)
{
	return MIN(MIN(limit_get(LIMIT_FILE_SIZE), limit_get(LIMIT_PUSH_SIZE)),
		   MIN(limit_get(LIMIT_INFLATED_SIZE), limit_get(LIMIT_STORAGE)));
}

static int replace_with_copy(struct salvage *salvage, const struct tip *change, struct err *err)
{
	const char *name = str_after(change->name, "refs/heads/");
	const struct err refusal = *err;
	uint64_t file_max = largest_file_that_fits();
	AUTO_FREE char *dropped = NULL;
	AUTO_FREE char *what = NULL;
	int taken = 0;

	if (change->oid.hex[0])
		taken = try_copy(salvage, change, file_max, &dropped, err);
	if (change->oid.hex[0] && taken == 0)
		taken = try_copy(salvage, change, file_max / SMALL_FILE_DIVISOR, &dropped, err);
	if (dropped)
		what = xasprintf("%s lacks %s", name, dropped);
	else
		what = xasprintf(taken > 0 ? "%s is only a copy" : "%s is missing", name);
	strv_push_owned(salvage->left_out, xasprintf("%s, since %s", what, refusal.text));
	return taken < 0 ? -1 : 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): each call halves the count */
static int push_by_halves(struct salvage *salvage, const struct tip *changes, size_t count,
			  struct err *err)
{
	int taken = count > DELIVER_BATCH_MAX ? 0 : try_push(salvage, changes, count, err);

	if (taken != 0)
		return MIN(taken, 0);
	if (count == 1)
		return replace_with_copy(salvage, changes, err);
	if (push_by_halves(salvage, changes, count / 2, err) < 0)
		return -1;
	return push_by_halves(salvage, changes + count / 2, count - count / 2, err);
}

int salvage(struct delivery *delivery, struct strv *left_out, struct err *err)
{
	AUTO(salvage_free) struct salvage state = { .delivery = delivery, .left_out = left_out };
	AUTO(tips_free) struct tips changes = { 0 };
	size_t first;

	if (deliver_plan(delivery, &state.host, &changes, err) < 0)
		return -1;
	/* latest matters most, so it goes first and alone. */
	first = changes.len > 0 && str_eq(changes.items[0].name, SAVES_LATEST);
	if ((first > 0 && push_by_halves(&state, changes.items, 1, err) < 0) ||
	    (changes.len > first &&
	     push_by_halves(&state, changes.items + first, changes.len - first, err) < 0))
		strv_push_owned(left_out,
				xasprintf("other branches are missing, since %s", err->text));
	return 0;
}
