/*
 * Git refuses such a push by itself, unless the refspec starts with "+". But a refspec in the
 * settings would decide what every plain `git push` sends. So each branch gets a file of settings
 * that git includes only while it is on that branch.
 */
#include "images/guest/clone/rebased_push.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/file.h"
#include "images/guest/clone/git.h"
#include "images/guest/clone/gitdir.h"
#include "images/guest/clone/offered_record.h"

#define ORIGIN "refs/remotes/origin/"

static int allow_branch(const char *repo, const char *branch, struct err *err)
{
	AUTO_FREE char *name = xasprintf("vmrun-push-%s", branch);
	AUTO_FREE char *condition = xasprintf("onbranch:%s", branch);
	AUTO_FREE char *refspec = xasprintf("+refs/heads/%s:refs/heads/%s", branch, branch);
	AUTO_FREE char *setting = gitdir_format_setting("remote", "origin", "push", refspec);
	AUTO_FREE char *path = NULL;

	/* No branch has a ^ in its name. */
	for (char *slash; (slash = strchr(name, '/'));)
		*slash = '^';
	path = gitdir_path(repo, name);
	if (file_exists(path))
		return 0;
	if (gitdir_add_setting_of(repo, "includeIf", condition, "path", name, err) < 0)
		return -1;
	return file_write(path, setting, strlen(setting), 0644, err);
}

int rebased_push_allow(const struct user *user, const char *repo, struct err *err)
{
	AUTO_FREE char *git_dir = xasprintf("%s/.git", repo);
	AUTO(offered_record_free) struct offered_record offered = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };
	AUTO(git_free) struct git git = { 0 };

	git_for_user(user, repo, &git);
	if (git_run_lines(&git, ARGV("for-each-ref", "--format=%(objectname) %(refname)", ORIGIN),
			  NULL, &lines, err) < 0)
		return -1;
	offered_record_read(git_dir, &offered);
	for (size_t i = 0; i < lines.len; i++) {
		const char *line = lines.items[i];
		const char *branch = str_after(strchrnul(line, ' '), " " ORIGIN);

		if (branch && !str_eq(branch, "base") && !str_eq(branch, "HEAD") &&
		    !offered_record_has(&offered, line) && allow_branch(repo, branch, err) < 0)
			return -1;
	}
	return 0;
}
