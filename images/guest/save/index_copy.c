#include "images/guest/save/index_copy.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "images/guest/clone/index.h"

#define GITLINK_MODE 0160000

struct scan {
	const char *top;
	struct tips *nested;
	struct buf fixes;    /* input for update-index */
	struct buf previous; /* the path of the entry before */
};

static void scan_free(struct scan *scan)
{
	buf_free(&scan->fixes);
	buf_free(&scan->previous);
}

void shadow_index_drop(struct buf *entries, const char *path)
{
	buf_printf(entries, "0 %0*d\t%s%c", OID_HEX_LEN, 0, path, '\0');
}

void shadow_index_remove(const char *path)
{
	AUTO_FREE char *lock = xasprintf("%s.lock", path);

	unlink(lock);
	unlink(path);
}

/* With its date, by which git knows which files may have changed too soon after it to tell. */
static int copy_index(const struct repo *repo, const char *path, struct err *err)
{
	AUTO_FREE char *source = xasprintf("%s/index", repo->git_dir);
	AUTO(buf_free) struct buf content = { 0 };
	struct stat st;

	if (stat(source, &st) < 0)
		return errno == ENOENT ? 0 : err_sys(err, "cannot read %s", source);
	if (file_read(source, INDEX_FILE_MAX, &content, err) < 0 ||
	    file_write(path, content.data, content.len, 0600, err) < 0)
		return -1;
	if (utimensat(AT_FDCWD, path, (struct timespec[]){ st.st_atim, st.st_mtim }, 0) < 0)
		return err_sys(err, "cannot set the date of %s", path);
	return 0;
}

static bool is_repository(const char *dir)
{
	AUTO(repo_free) struct repo repo = { 0 };

	return repo_has(dir, ".git") && repo_open(dir, &repo);
}

/* Git says nothing of a `git init` in a folder that has tracked files. */
static void scan_folders(struct scan *scan, const char *path)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		int len = (int)(slash - path);
		AUTO_FREE char *dir = NULL;

		if (strncmp(buf_str(&scan->previous), path, len + 1) == 0)
			continue;
		dir = xasprintf("%s/%.*s", scan->top, len, path);
		if (is_repository(dir))
			tips_add(scan->nested, dir + strlen(scan->top) + 1, "");
	}
	buf_truncate(&scan->previous, 0);
	buf_puts(&scan->previous, path);
}

static struct oid entry_oid(const struct index_entry *entry)
{
	static const char digits[] = "0123456789abcdef";
	struct oid oid = { 0 };

	for (size_t i = 0; i < sizeof(entry->id); i++) {
		oid.hex[2 * i] = digits[entry->id[i] >> 4];
		oid.hex[2 * i + 1] = digits[entry->id[i] & 0xf];
	}
	return oid;
}

static void scan_gitlink(struct scan *scan, const struct index_entry *entry)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", scan->top, entry->path);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (is_repository(dir))
		tips_add(scan->nested, entry->path, entry_oid(entry).hex);
	else if (dir_list(dir, &names, &ignored) == 0 &&
		 names.len > (size_t)strv_contains(&names, ".git"))
		shadow_index_drop(&scan->fixes, entry->path);
}

static int scan_entry(const struct index_entry *entry, void *context, struct err *err)
{
	struct scan *scan = context;

	(void)err;
	scan_folders(scan, entry->path);
	if (entry->mode == GITLINK_MODE)
		scan_gitlink(scan, entry);
	/* An entry that is added again loses both marks. */
	else if (entry->skipped ? !S_ISDIR(entry->mode) && repo_has(scan->top, entry->path)
				: entry->assumed_unchanged)
		buf_printf(&scan->fixes, "%o %s\t%s%c", entry->mode, entry_oid(entry).hex,
			   entry->path, '\0');
	return 0;
}

static int scan_index(struct scan *scan, const char *path, struct err *err)
{
	tips_free(scan->nested);
	scan_free(scan);
	return index_walk(path, scan_entry, scan, err);
}

static int rebuild(const struct vault *vault, struct vault_call *call, struct err *err)
{
	unlink(call->index);
	if (vault_git(vault, call, ARGV("-c", "index.version=2", "read-tree", "HEAD"), err) == 0)
		return 0;
	return vault_git(vault, call, ARGV("-c", "index.version=2", "read-tree", "--empty"), err);
}

/* Whether git could read the index, and has written it in the plain form. */
static bool convert(const struct vault *vault, struct vault_call *call)
{
	struct err ignored;

	return file_exists(call->index) &&
	       vault_git(vault, call,
			 ARGV("update-index", "--index-version=2", "--force-write-index"),
			 &ignored) == 0;
}

int shadow_index_make(const struct vault *vault, const struct repo *repo, const char *path,
		      struct tips *nested, struct err *err)
{
	AUTO(vault_call_free) struct vault_call call = { .repo = repo, .index = path };
	AUTO(scan_free) struct scan scan = { .top = repo->top, .nested = nested };
	bool lost;

	shadow_index_remove(path);
	if (copy_index(repo, path, err) < 0)
		return -1;
	lost = scan_index(&scan, path, err) < 0 &&
	       (!convert(vault, &call) || scan_index(&scan, path, err) < 0);
	if (lost && (rebuild(vault, &call, err) < 0 || scan_index(&scan, path, err) < 0))
		return -1;
	call.input = &scan.fixes;
	if (scan.fixes.len > 0 &&
	    vault_git(vault, &call, ARGV("update-index", "-z", "--index-info"), err) < 0)
		return -1;
	return lost;
}

int shadow_index_forget_dates(const struct vault *vault, const struct vault_call *call,
			      struct err *err)
{
	AUTO(vault_call_free) struct vault_call list = { .repo = call->repo, .index = call->index };
	AUTO(vault_call_free)
	struct vault_call fill = { .repo = call->repo,
				   .index = call->index,
				   .input = &list.io.out };

	if (vault_git(vault, &list, ARGV("ls-files", "--stage", "-z"), err) < 0)
		return -1;
	shadow_index_remove(call->index);
	return vault_git(vault, &fill, ARGV("update-index", "-z", "--index-info"), err);
}
