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

struct index_scan {
	const char *top;
	struct ref_list *nested;
	struct buf fixes;    /* input for update-index */
	struct buf previous; /* the path of the entry before */
};

static void index_scan_free(struct index_scan *scan)
{
	buf_free(&scan->fixes);
	buf_free(&scan->previous);
}

void index_info_remove(struct buf *input, const char *path)
{
	buf_printf(input, "0 " NULL_OID "\t%s%c", path, '\0');
}

void index_copy_remove(const char *path)
{
	AUTO_FREE char *lock = xasprintf("%s.lock", path);

	unlink(lock);
	unlink(path);
}

/* Keeps the index's date, since git reads a file again if it is no older than the index. */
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
static void scan_folders(struct index_scan *scan, const char *path)
{
	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		int len = (int)(slash - path);
		AUTO_FREE char *dir = NULL;

		if (strncmp(buf_str(&scan->previous), path, len + 1) == 0)
			continue;
		dir = xasprintf("%s/%.*s", scan->top, len, path);
		if (is_repository(dir))
			ref_list_add(scan->nested, dir + strlen(scan->top) + 1, "");
	}
	buf_truncate(&scan->previous, 0);
	buf_puts(&scan->previous, path);
}

static struct oid entry_oid(const struct index_entry *entry)
{
	static const char digits[] = "0123456789abcdef";
	struct oid oid = { 0 };

	for (size_t i = 0; i < INDEX_SHA1_BYTES; i++) {
		oid.hex[2 * i] = digits[entry->id[i] >> 4];
		oid.hex[2 * i + 1] = digits[entry->id[i] & 0xf];
	}
	return oid;
}

/* A gitlink whose folder has files but no repository is dropped, so that git sees the files. */
static void scan_gitlink(struct index_scan *scan, const struct index_entry *entry)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", scan->top, entry->path);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (is_repository(dir))
		ref_list_add(scan->nested, entry->path, entry_oid(entry).hex);
	else if (dir_list(dir, &names, &ignored) == 0 &&
		 names.len > (size_t)strv_contains(&names, ".git"))
		index_info_remove(&scan->fixes, entry->path);
}

static int scan_entry(const struct index_entry *entry, void *context, struct err *err)
{
	struct index_scan *scan = context;

	(void)err;
	scan_folders(scan, entry->path);
	if (entry->mode == GITLINK_MODE)
		scan_gitlink(scan, entry);
	/* Adding an entry again clears its skip-worktree and assume-unchanged marks. */
	else if (entry->skip_worktree ? !S_ISDIR(entry->mode) && repo_has(scan->top, entry->path)
				      : entry->assume_unchanged)
		buf_printf(&scan->fixes, "%o %s\t%s%c", entry->mode, entry_oid(entry).hex,
			   entry->path, '\0');
	return 0;
}

static int scan_index(struct index_scan *scan, const char *path, struct err *err)
{
	ref_list_free(scan->nested);
	index_scan_free(scan);
	return index_walk(path, scan_entry, scan, err);
}

static int rebuild_from_head(const struct save_git *git, struct err *err)
{
	unlink(git->index);
	if (save_git_run(git, ARGV("-c", "index.version=2", "read-tree", "HEAD"), NULL, err) == 0)
		return 0;
	return save_git_run(git, ARGV("-c", "index.version=2", "read-tree", "--empty"), NULL, err);
}

/* Has git write the index in the one form that index_walk() reads. Returns whether it could. */
static bool convert_to_version_2(const struct save_git *git)
{
	const char *const *args = ARGV("update-index", "--index-version=2", "--force-write-index");
	struct err ignored;

	return file_exists(git->index) && save_git_run(git, args, NULL, &ignored) == 0;
}

int index_copy_make(const struct save_git *git, struct ref_list *nested, struct err *err)
{
	AUTO(index_scan_free) struct index_scan scan = { .top = git->repo->top, .nested = nested };
	bool lost;

	if (copy_index(git->repo, git->index, err) < 0)
		return -1;
	lost = scan_index(&scan, git->index, err) < 0 &&
	       (!convert_to_version_2(git) || scan_index(&scan, git->index, err) < 0);
	if (lost && (rebuild_from_head(git, err) < 0 || scan_index(&scan, git->index, err) < 0))
		return -1;
	return index_copy_update(git, "--index-info", &scan.fixes, err) < 0 ? -1 : lost;
}

int index_copy_update(const struct save_git *git, const char *option, const struct buf *input,
		      struct err *err)
{
	const char *const *args =
		ARGV("update-index", "--add", "--remove", "--replace", "-z", option);
	struct save_git with_input = *git;

	with_input.input = input;
	return input->len > 0 ? save_git_run(&with_input, args, NULL, err) : 0;
}

int index_copy_write_tree(const struct save_git *git, struct oid *out, struct err *err)
{
	return save_git_oid(git, ARGV("write-tree", "--missing-ok"), out, err);
}

int index_copy_forget_dates(const struct save_git *git, struct err *err)
{
	AUTO(buf_free) struct buf entries = { 0 };

	if (save_git_run(git, ARGV("ls-files", "--stage", "-z"), &entries, err) < 0)
		return -1;
	index_copy_remove(git->index);
	return index_copy_update(git, "--index-info", &entries, err);
}
