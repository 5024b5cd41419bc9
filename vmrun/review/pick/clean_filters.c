#include "vmrun/review/pick/clean_filters.h"

#include <sys/stat.h>

#include "bridge/hide/attributes.h"
#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "vmrun/state/checkout/git.h"

int clean_filters_list(const struct checkout *checkout, struct strv *drivers, struct err *err)
{
	AUTO(checkout_shape_free) struct checkout_shape shape = { 0 };

	if (checkout_read_shape(checkout, &shape, err) < 0)
		return -1;
	for (size_t i = 0; i < shape.filters.len; i++)
		if (attributes_driver_counts(shape.filters.items[i]))
			strv_push(drivers, shape.filters.items[i]);
	return 0;
}

static int refuse(const char *path, const char *driver, struct err *err)
{
	AUTO_FREE char *shown_path = escape_dup(path, ESCAPE_LINE);
	AUTO_FREE char *shown_driver = escape_dup(driver, ESCAPE_LINE);

	err_format(err, 0, "git commits %s through the filter '%s', and a pick runs no filter",
		   shown_path, shown_driver);
	return err_hint(err, "Leave that file out, and make its change in your checkout.");
}

int clean_filters_check_base(struct lfs_clean *lfs, const struct strv *drivers, const git_oid *from,
			     const git_oid *to, struct buf *paths, struct err *err)
{
	AUTO(change_list_free) struct change_list changes = { 0 };

	if (changes_by_path(lfs->scratch->repo, from, to, &changes, err) < 0)
		return -1;
	for (size_t i = 0; i < changes.len; i++) {
		const struct side *new = &changes.items[i].new;
		const char *driver;

		if (!S_ISREG(new->mode) || change_keeps_content(&changes.items[i]))
			continue;
		if (lfs_clean_find_driver(lfs, new->path, &driver, err) < 0)
			return -1;
		if (strv_contains(drivers, driver))
			return refuse(new->path, driver, err);
		buf_append(paths, new->path, strlen(new->path) + 1);
	}
	return 0;
}

int clean_filters_check_checkout(const struct checkout *checkout, const struct strv *drivers,
				 struct cursor paths, struct err *err)
{
	AUTO(capture_free) struct capture io = { .input = paths.at, .input_len = paths.left };
	AUTO(git_free) struct git git = { 0 };
	const char *path, *attribute, *driver;
	struct cursor answers;

	if (paths.left == 0)
		return 0;
	git_for_checkout(checkout, &git);
	if (git_run(&git, ARGV("check-attr", "-z", "--stdin", "filter"), &io, err) < 0)
		return -1;
	answers = cursor_over(io.out.data, io.out.len);
	while (cursor_string(&answers, &path) && cursor_string(&answers, &attribute) &&
	       cursor_string(&answers, &driver))
		if (strv_contains(drivers, driver))
			return refuse(path, driver, err);
	return 0;
}
