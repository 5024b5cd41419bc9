#include "vmrun/review/triggers/scan.h"

#include "common/base/alloc.h"
#include "vmrun/review/triggers/treepath.h"

static void index_path(struct scan *scan, const char *folded, const struct change *change)
{
	AUTO_FREE char *folder = treepath_folder(folded);
	AUTO_FREE char *stem = treepath_stem(folded);
	AUTO_FREE char *folder_stem = treepath_stem(folder);

	if (multimap_get(&scan->by_path, folded).len == 0)
		strv_push(&scan->paths, folded);
	multimap_add(&scan->by_path, folded, change);
	multimap_add(&scan->by_stem, stem, change);
	multimap_add(&scan->by_stem, folder_stem, change);
}

int scan_start(struct scan *scan, struct err *err)
{
	if (git_tree_lookup(&scan->tip, scan->repo, &scan->draft->tip_tree) < 0)
		return err_git(err, "cannot read the draft's tree");
	scan->flags = xcalloc(scan->changes->len, sizeof(*scan->flags));
	for (size_t i = 0; i < scan->changes->len; i++) {
		const struct change *change = &scan->changes->items[i];
		AUTO_FREE char *path = treepath_fold(change_path(change));
		AUTO_FREE char *folder = treepath_folder(path);

		index_path(scan, path, change);
		if (change->new.path)
			multimap_add(&scan->by_folder, folder, change);
		if (change_is_rename(change)) {
			AUTO_FREE char *old_path = treepath_fold(change->old.path);

			index_path(scan, old_path, change);
		}
	}
	strv_sort(&scan->paths);
	return 0;
}

size_t scan_first_from(const struct scan *scan, const char *start)
{
	size_t low = 0, high = scan->paths.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(scan->paths.items[middle], start) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void scan_free(struct scan *scan)
{
	for (size_t i = 0; scan->flags && i < scan->changes->len; i++)
		for (size_t check = 0; check < CHECK_COUNT; check++)
			free(scan->flags[i].reasons[check].text);
	free(scan->flags);
	free(scan->incomplete);
	git_tree_free(scan->tip);
	multimap_free(&scan->by_path);
	multimap_free(&scan->by_folder);
	multimap_free(&scan->by_stem);
	strv_free(&scan->paths);
}

static bool outranks(const struct rule *rule, const struct rule *other)
{
	return !other || rule->trigger < other->trigger;
}

void scan_flag(struct scan *scan, const struct change *change, const char *path,
	       const struct rule *rule, const char *reason)
{
	struct change_flags *flags = &scan->flags[change - scan->changes->items];

	if (outranks(rule, flags->rule)) {
		flags->rule = rule;
		flags->path = path;
	}
	if (outranks(rule, flags->reasons[rule->check].rule)) {
		flags->reasons[rule->check].rule = rule;
		str_replace(&flags->reasons[rule->check].text, reason);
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
