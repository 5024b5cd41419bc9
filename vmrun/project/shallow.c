#include "vmrun/project/shallow.h"

#include "common/base/alloc.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "vmrun/project/libgit.h"

#define STORE_SHALLOW_MAX (3 << 20) /* it has to fit in a message to the guest */

int shallow_read(const struct project *project, struct strv *commits, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/shallow", project->base_store);

	return file_exists(path) ? file_read_lines(path, STORE_SHALLOW_MAX, commits, err) : 0;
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

/* Returns 1 if the commit is to be listed, 0 if not, or -1. */
static int is_boundary(git_odb *odb, const char *id, bool keep_absent, struct err *err)
{
	AUTO(git_odb_object_free_ptr) git_odb_object *commit = NULL;
	git_oid oid;
	int result = git_oid_fromstr(&oid, id);

	if (result == 0)
		result = git_odb_read(&commit, odb, &oid);
	if (result == GIT_ENOTFOUND)
		return keep_absent;
	if (result < 0)
		return err_git(err, "cannot read the shallow commit %s", id);
	return lacks_parent(odb, commit);
}

static int rewrite(const struct project *project, const char *additions, bool keep_absent,
		   struct err *err)
{
	AUTO(strv_free) struct strv commits = { 0 };
	AUTO(git_odb_free_ptr) git_odb *odb = NULL;
	AUTO(buf_free) struct buf text = { 0 };
	AUTO_FD int lock = -1;

	if (shallow_read(project, &commits, err) < 0)
		return -1;
	strv_split(&commits, additions, strlen(additions), '\n');
	if (commits.len == 0)
		return 0;
	if (libgit_open_objects(project->base_store, &odb, err) < 0)
		return -1;
	strv_sort(&commits);
	for (size_t i = 0; i < commits.len; i++) {
		const char *id = commits.items[i];
		bool repeated = i > 0 && str_eq(id, commits.items[i - 1]);
		int listed = repeated ? 0 : is_boundary(odb, id, keep_absent, err);

		if (listed < 0)
			return -1;
		if (listed)
			buf_printf(&text, "%s\n", id);
	}
	lock = project_lock(project, err);
	/* base.git's is the one that we read, so it is removed last. */
	if (lock < 0 || write_file(project->bare_clone, &text, err) < 0)
		return -1;
	return write_file(project->base_store, &text, err);
}

int shallow_expect(const struct project *project, const struct buf *boundaries, struct err *err)
{
	return boundaries->len > 0 ? rewrite(project, buf_str(boundaries), true, err) : 0;
}

int shallow_settle(const struct project *project, struct err *err)
{
	return rewrite(project, "", false, err);
}
