#include "vmrun/pick/filtered.h"

#include <sys/stat.h>

#include "bridge/hide/attributes.h"
#include "common/base/alloc.h"
#include "common/text/escape.h"
#include "vmrun/checkout/git.h"

/* Appends each path that a chosen item may write, ended by a NUL, and that item's id to ids. */
static void list_written(const struct pick *pick, struct buf *paths, struct strv *ids)
{
	for (const struct item *item = pick->items; item < pick->items + pick->len; item++) {
		const struct side *old = &item->change->old, *new = &item->change->new;
		/* An edit stays at the old path if its file's rename is left out. */
		const char *sides[] = { new->path, item->kind == ITEM_RENAME ? NULL : old->path };

		if (item->choice <= CHOICE_OPEN || item->kind == ITEM_MODE || !new->path ||
		    !S_ISREG(new->mode))
			continue;
		for (size_t i = 0; i < ARRAY_LEN(sides) && sides[i]; i++) {
			buf_append(paths, sides[i], strlen(sides[i]) + 1);
			strv_push(ids, item->id);
		}
	}
}

static int refuse(const char *id, const char *path, const char *driver, struct err *err)
{
	AUTO_FREE char *shown_path = escape_dup(path, ESCAPE_LINE);
	AUTO_FREE char *shown_driver = escape_dup(driver, ESCAPE_LINE);

	err_format(err, 0, "git commits %s (%s) through the filter '%s', and a pick runs no filter",
		   shown_path, id, shown_driver);
	return err_hint(err, "Leave that file out, and make its change in your checkout.");
}

static int check(const struct pick *pick, const struct checkout *checkout,
		 const struct strv *drivers, struct pointers *pointers, struct err *err)
{
	AUTO(capture_free) struct capture io = { 0 };
	AUTO(buf_free) struct buf paths = { 0 };
	AUTO(strv_free) struct strv ids = { 0 };
	AUTO(git_free) struct git git = { 0 };
	struct cursor answers;

	list_written(pick, &paths, &ids);
	io.input = buf_str(&paths);
	io.input_len = paths.len;
	git_for_checkout(checkout, &git);
	if (git_run(&git, ARGV("check-attr", "-z", "--stdin", "filter"), &io, err) < 0)
		return -1;
	answers = cursor_over(io.out.data, io.out.len);
	for (size_t i = 0; i < ids.len; i++) {
		const char *path, *attribute, *driver;

		if (!cursor_string(&answers, &path) || !cursor_string(&answers, &attribute) ||
		    !cursor_string(&answers, &driver))
			return err_set(err, "git check-attr did not answer for every file");
		if (!strv_contains(drivers, driver) &&
		    pointers_find_driver(pointers, path, &driver, err) < 0)
			return -1;
		if (strv_contains(drivers, driver))
			return refuse(ids.items[i], path, driver, err);
	}
	return 0;
}

int filtered_refuse(const struct pick *pick, const struct checkout *checkout,
		    struct pointers *pointers, struct err *err)
{
	AUTO(checkout_shape_free) struct checkout_shape shape = { 0 };
	AUTO(strv_free) struct strv drivers = { 0 };

	if (checkout_read_shape(checkout, &shape, err) < 0)
		return -1;
	for (size_t i = 0; i < shape.filters.len; i++)
		if (attributes_driver_counts(shape.filters.items[i]))
			strv_push(&drivers, shape.filters.items[i]);
	return drivers.len > 0 ? check(pick, checkout, &drivers, pointers, err) : 0;
}
