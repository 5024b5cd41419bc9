#include "images/guest/clone/setup_files.h"

#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define LIST_BYTES_MAX (256 << 20)
#define NS_PER_S 1000000000LL

static char *list_path(const char *top)
{
	return xasprintf("%s/.git/" SETUP_FILES_NAME, top);
}

static long long ctime_ns(const struct stat *file)
{
	return file->st_ctim.tv_sec * NS_PER_S + file->st_ctim.tv_nsec;
}

/* A sum, so that any change shows. Leaves out what `git status` and our own saves change. */
static unsigned long long stamp_repository(const char *dir)
{
	AUTO_WALK FTS *tree = dir_walk(dir, FTS_XDEV);
	unsigned long long sum = 0;
	FTSENT *entry;

	while (tree && (entry = fts_read(tree))) {
		if (str_ends_with(entry->fts_path, "/.git/objects"))
			fts_set(tree, entry, FTS_SKIP);
		else if (entry->fts_info != FTS_NS && !str_eq(entry->fts_name, ".git") &&
			 !str_ends_with(entry->fts_path, "/.git/index"))
			sum += ctime_ns(entry->fts_statp);
	}
	return sum;
}

static char *make_entry(const char *top, const char *path)
{
	AUTO_FREE char *full = xasprintf("%s/%s", top, path);
	struct stat st;

	if (lstat(full, &st) < 0)
		return xasprintf("deleted %s", path);
	if (str_ends_with(path, "/"))
		return xasprintf("%llu %s", stamp_repository(full), path);
	return xasprintf("%lld %s", ctime_ns(&st), path);
}

static int store(const char *top, const struct buf *list, struct err *err)
{
	AUTO_FREE char *path = list_path(top);

	return list->len > 0 ? file_write(path, list->data, list->len, 0644, err)
			     : dir_remove(path, err);
}

int setup_files_write(const char *top, const struct strv *paths, struct err *err)
{
	AUTO(buf_free) struct buf list = { 0 };

	for (size_t i = 0; i < paths->len; i++) {
		AUTO_FREE char *entry = make_entry(top, paths->items[i]);

		buf_append(&list, entry, strlen(entry) + 1);
	}
	return store(top, &list, err);
}

void setup_files_read(const char *top, struct setup_files *out)
{
	AUTO_FREE char *path = list_path(top);
	AUTO(buf_free) struct buf list = { 0 };
	struct err ignored;

	if (file_read(path, LIST_BYTES_MAX, &list, &ignored) < 0)
		return;
	strv_split(&out->entries, buf_str(&list), list.len, '\0');
	for (size_t i = 0; i < out->entries.len; i++) {
		strset_add(&out->lookup, out->entries.items[i]);
		strset_add(&out->lookup, strchrnul(out->entries.items[i], ' '));
	}
}

int setup_files_forget(const char *top, const struct strset *paths, struct err *err)
{
	AUTO(setup_files_free) struct setup_files files = { 0 };
	AUTO(buf_free) struct buf list = { 0 };

	setup_files_read(top, &files);
	for (size_t i = 0; i < files.entries.len; i++) {
		const char *entry = files.entries.items[i];
		const char *space = strchr(entry, ' ');

		if (space && !strset_has(paths, space + 1))
			buf_append(&list, entry, strlen(entry) + 1);
	}
	return store(top, &list, err);
}

bool setup_files_is_untouched(const struct setup_files *files, const char *top, const char *path)
{
	AUTO_FREE char *key = xasprintf(" %s", path);
	AUTO_FREE char *entry = strset_has(&files->lookup, key) ? make_entry(top, path) : NULL;

	return entry && strset_has(&files->lookup, entry);
}

void setup_files_free(struct setup_files *files)
{
	strv_free(&files->entries);
	strset_free(&files->lookup);
}
