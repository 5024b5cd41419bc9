#include "vmrun/state/checkout/reachable.h"

#include <string.h>

#include "common/base/cleanup.h"

static int walk(const struct git *git, const char *const *args, const struct strv *ids,
		struct strv *lines, struct err *err)
{
	AUTO(buf_free) struct buf input = { 0 };

	for (size_t i = 0; i < ids->len; i++)
		buf_printf(&input, "%s\n", ids->items[i]);
	return ids->len > 0 ? git_run_lines(git, args, &input, lines, err) : 0;
}

int reachable_find_present(const struct git *git, const struct strv *ids, struct strv *present,
			   struct err *err)
{
	/* --missing keeps a partial clone from asking its origin for each id. */
	return walk(git,
		    ARGV("rev-list", "--no-walk=unsorted", "--ignore-missing",
			 "--missing=allow-any", "--stdin"),
		    ids, present, err);
}

int reachable_find(const struct git *git, const char *const *refs, const struct strv *ids,
		   struct strset *reached, struct err *err)
{
	AUTO(strv_free) struct strv args = { 0 };
	AUTO(strv_free) struct strv present = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(strset_free) struct strset unreached = { 0 };

	strv_extend(&args, ARGV("rev-list", "--stdin", "--not"));
	strv_extend(&args, refs);
	if (reachable_find_present(git, ids, &present, err) < 0 ||
	    walk(git, strv_array(&args), &present, &lines, err) < 0)
		return -1;
	for (size_t i = 0; i < lines.len; i++)
		strset_add(&unreached, lines.items[i]);
	for (size_t i = 0; i < present.len; i++)
		if (!strset_has(&unreached, present.items[i]))
			strset_add(reached, present.items[i]);
	return 0;
}
