#include "vmrun/state/project/shallow.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/state/project/libgit.h"
#include "vmrun/state/project/task_base.h"

#define STORE_SHALLOW_MAX (3 << 20) /* it has to fit in a message to the guest */

static int read_file(const char *git_dir, struct strv *commits, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/shallow", git_dir);

	return file_exists(path) ? file_read_lines(path, STORE_SHALLOW_MAX, commits, err) : 0;
}

int shallow_read(const struct project *project, const char *task, struct strv *commits,
		 struct err *err)
{
	AUTO_FREE char *dir = task_base_dir(project, task);

	return read_file(dir, commits, err);
}

/* Git takes even an empty file for a sign of shallowness. */
static int write_file(const char *git_dir, const struct buf *text, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/shallow", git_dir);

	if (text->len > STORE_SHALLOW_MAX)
		return err_set(err, "%s would be larger than %d bytes", path, STORE_SHALLOW_MAX);
	if (text->len > 0)
		return file_replace(path, text->data, text->len, err);
	return dir_remove_synced(path, err);
}

/* Reads the header itself, since libgit2 cannot parse every commit that git accepts. */
static bool lacks_parent(git_odb *odb, git_odb_object *commit)
{
	AUTO_FREE char *text = xstrndup(git_odb_object_data(commit), git_odb_object_size(commit));

	for (const char *end = strchr(text, '\n'); end; end = strchr(end + 1, '\n')) {
		const char *id = str_after(end, "\nparent ");
		git_oid parent;

		if (!id)
			break;
		if (git_oid_fromstr(&parent, id) < 0 || !git_odb_exists(odb, &parent))
			return true;
	}
	return false;
}

/* Appends a line for each of the commits that odb has without its parents. */
static int list_boundaries(git_odb *odb, struct strv *commits, struct buf *text, struct err *err)
{
	strv_sort(commits);
	for (size_t i = 0; i < commits->len; i++) {
		AUTO(git_odb_object_free_ptr) git_odb_object *commit = NULL;
		const char *id = commits->items[i];
		git_oid oid;
		int result;

		if (i > 0 && str_eq(id, commits->items[i - 1]))
			continue;
		result = git_oid_fromstr(&oid, id) ?: git_odb_read(&commit, odb, &oid);
		if (result < 0 && result != GIT_ENOTFOUND)
			return err_git(err, "cannot read the shallow commit %s", id);
		if (result == 0 && lacks_parent(odb, commit))
			buf_printf(text, "%s\n", id);
	}
	return 0;
}

/* Opens the objects of all these folders as one. */
static int open_together(const struct strv *dirs, git_odb **out, struct err *err)
{
	if (libgit_init(err) < 0)
		return -1;
	if (git_odb_new(out) < 0)
		return err_git(err, "cannot open the base store");
	for (size_t i = 0; i < dirs->len; i++) {
		AUTO_FREE char *objects = xasprintf("%s/objects", dirs->items[i]);

		if (file_exists(objects) && git_odb_add_disk_alternate(*out, objects) < 0)
			return err_git(err, "cannot open %s", objects);
	}
	return 0;
}

int shallow_update_store(const struct project *project, struct err *err)
{
	AUTO(strv_free) struct strv commits = { 0 };
	AUTO(strv_free) struct strv dirs = { 0 };
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FD int lock = project_lock(project, err);

	if (lock < 0 || read_file(project->base_store, &commits, err) < 0 ||
	    task_base_list(project, &dirs, err) < 0)
		return -1;
	for (size_t i = 0; i < dirs.len; i++)
		if (read_file(dirs.items[i], &commits, err) < 0)
			return -1;
	if (commits.len == 0)
		return 0;
	/* base.git's file is the input of a repeat after a crash, so it is written last. */
	if (open_together(&dirs, &odb, err) < 0 || list_boundaries(odb, &commits, &text, err) < 0 ||
	    write_file(project->bare_clone, &text, err) < 0)
		return -1;
	return write_file(project->base_store, &text, err);
}

int shallow_add(const struct project *project, const char *task, const struct strv *boundaries,
		struct err *err)
{
	AUTO_FREE char *dir = task_base_dir(project, task);
	AUTO(strv_free) struct strv commits = { 0 };
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	AUTO(buf_free) struct buf text = { 0 };

	strv_extend(&commits, strv_array(boundaries));
	if (read_file(dir, &commits, err) < 0)
		return -1;
	if (commits.len > 0 &&
	    (libgit_open_objects(dir, &odb, err) < 0 ||
	     list_boundaries(odb, &commits, &text, err) < 0 || write_file(dir, &text, err) < 0))
		return -1;
	return shallow_update_store(project, err);
}
