#include "vmrun/triggers/scan.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/triggers/treepath.h"

bool scan_is_new_path(const struct change *change)
{
	return change->new.path &&
	       !(change->old.path && str_eq(change->old.path, change->new.path));
}

int scan_start(struct scan *scan, struct err *err)
{
	if (git_tree_lookup(&scan->tip, scan->repo, &scan->draft->tip_tree) < 0)
		return err_git(err, "cannot read the draft's tree");
	scan->verdicts = xcalloc(scan->changes->len, sizeof(*scan->verdicts));
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];
		AUTO_FREE char *path = treepath_fold(change_path(change));
		AUTO_FREE char *folder = treepath_folder(path);

		table_add(&scan->by_path, path, i);
		if (change->new.path)
			table_add(&scan->by_folder, folder, i);
		if (change->old.path && scan_is_new_path(change)) {
			AUTO_FREE char *old_path = treepath_fold(change->old.path);

			table_add(&scan->by_path, old_path, i);
		}
	}
	return 0;
}

void scan_free(struct scan *scan)
{
	for (size_t i = 0; scan->verdicts && i < scan->changes->len; i++)
		for (size_t check = 0; check < CHECK_COUNT; check++)
			free(scan->verdicts[i].reasons[check].text);
	free(scan->verdicts);
	free(scan->incomplete);
	git_tree_free(scan->tip);
	table_free(&scan->by_path);
	table_free(&scan->by_folder);
	rules_free(&scan->rules);
}

static bool outranks(const struct rule *rule, const struct rule *other)
{
	return !other || rule->trigger < other->trigger;
}

void scan_flag(struct scan *scan, const struct change *change, const char *path,
	       const struct rule *rule, const char *reason)
{
	struct verdict *verdict = &scan->verdicts[change - scan->changes->items];

	if (outranks(rule, verdict->rule)) {
		verdict->rule = rule;
		verdict->path = path;
	}
	if (outranks(rule, verdict->reasons[rule->check].rule)) {
		verdict->reasons[rule->check].rule = rule;
		str_replace(&verdict->reasons[rule->check].text, reason);
	}
}

void scan_flag_check(struct scan *scan, const struct change *change, enum check check,
		     const char *reason)
{
	scan_flag(scan, change, change_path(change), scan->rules.by_check[check], reason);
}

void scan_give_up(struct scan *scan, int limit, const char *things)
{
	if (!scan->incomplete)
		scan->incomplete =
			xasprintf("the search for callers stopped at %d %s", limit, things);
}
