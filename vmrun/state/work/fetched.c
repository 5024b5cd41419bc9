/* Finds out which of the tasks' tips the user's repositories hold. */
#include "common/base/alloc.h"
#include "common/base/str.h"
#include "vmrun/state/checkout/reachable.h"
#include "vmrun/state/project/fetch.h"
#include "vmrun/state/project/location.h"
#include "vmrun/state/work/work.h"

/* Marks the tips in held as fetched, and fills wanted with the tips still to look for. */
static void mark_fetched(struct work **works, size_t len, const struct strset *held,
			 struct strv *wanted)
{
	strv_free(wanted);
	for (size_t i = 0; i < len; i++) {
		struct work *work = works[i];

		for (struct work_tip *tip = work->tips; tip < work->tips + work->len; tip++) {
			if (strset_has(held, tip->oid))
				tip->place = WORK_FETCHED;
			if (tip->place < WORK_PICKED)
				strv_push(wanted, tip->oid);
		}
	}
}

/* The repository is asked, not a worktree of it, since worktrees come and go. */
static void search_repository(const char *common_dir, struct work **works, size_t len,
			      struct strv *wanted)
{
	AUTO(ref_list_free) struct ref_list tracked = { 0 };
	AUTO(strset_free) struct strset held = { 0 };
	AUTO(git_free) struct git git = { 0 };
	struct err ignored;

	git_around(common_dir, &git);
	strv_extend(&git.argv, ARGV("--git-dir", common_dir));
	/* The tracking refs usually settle it, with no walk of the history. */
	fetch_read_tracked(&git, len == 1 ? works[0]->task->name : NULL, &tracked, &ignored);
	for (size_t i = 0; i < tracked.len; i++)
		strset_add(&held, tracked.items[i].oid);
	mark_fetched(works, len, &held, wanted);
	reachable_find(&git, ARGV("--branches", "--tags", "--remotes"), wanted, &held, &ignored);
	mark_fetched(works, len, &held, wanted);
}

static void search_project(struct work **works, size_t len)
{
	AUTO(location_free) struct location location = { 0 };
	AUTO(checkout_free) struct checkout here = { 0 };
	AUTO(strv_free) struct strv wanted = { 0 };
	struct err ignored;

	mark_fetched(works, len, &(struct strset){ 0 }, &wanted);
	if (wanted.len == 0 || location_read(&works[0]->task->project, &location, &ignored) < 0)
		return;
	for (size_t i = 0; i < location.common_dirs.len && wanted.len > 0; i++)
		search_repository(location.common_dirs.items[i], works, len, &wanted);
	/* The repository may have moved to the current folder. If not, a copy here still counts. */
	if (location.moved && wanted.len > 0 && checkout_open(".", &here, &ignored) == 0 &&
	    !strv_contains(&location.common_dirs, here.common_dir))
		search_repository(here.common_dir, works, len, &wanted);
}

static int by_project(const void *a, const void *b)
{
	return strcmp((*(struct work *const *)a)->task->project.id,
		      (*(struct work *const *)b)->task->project.id);
}

void work_find_fetched(struct work **works, size_t len)
{
	qsort((void *)works, len, sizeof(struct work *), by_project);
	for (size_t first = 0, end = 0; first < len; first = end) {
		while (end < len && by_project(&works[first], &works[end]) == 0)
			end++;
		search_project(works + first, end - first);
	}
}
