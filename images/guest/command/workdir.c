#include "images/guest/command/workdir.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/escape.h"

/* Makes the folders of path after its first known_len bytes. Each goes to its parent's owner. */
static int make_folders(const char *path, size_t known_len)
{
	struct stat parent;

	for (const char *end = path + known_len; *end;) {
		AUTO_FREE char *above = xstrndup(path, end - path);
		AUTO_FREE char *folder = NULL;

		end = strchrnul(end + 1, '/');
		folder = xstrndup(path, end - path);
		if (stat(above, &parent) < 0)
			return -1;
		if (mkdir(folder, 0755) == 0 ? chown(folder, parent.st_uid, parent.st_gid) < 0
					     : errno != EEXIST)
			return -1;
	}
	return 0;
}

static char *provide_subfolder(const char *repo, const char *subfolder, int errors)
{
	AUTO_FREE char *path = xasprintf("%s/%s", repo, subfolder);
	AUTO_FREE char *inside = xasprintf("%s/.", path);
	AUTO_FREE char *shown = escape_dup(path, ESCAPE_LINE);

	if (access(inside, F_OK) == 0 ||
	    (make_folders(path, strlen(repo)) == 0 && access(inside, F_OK) == 0))
		return take_ptr(&path);
	dprintf(errors, "vmrun: cannot start in %s (%m), so starting in %s\n", shown, repo);
	return xstrdup(repo);
}

char *workdir_choose(const struct msg *request, const struct user *user, const char *repo,
		     int errors)
{
	const char *dir = msg_get(request, "dir");
	const char *subfolder = msg_get(request, "subfolder");

	if (dir)
		return dir[0] == '/' ? xstrdup(dir) : xasprintf("%s/%s", repo, dir);
	if (access(repo, X_OK) < 0)
		return xstrdup(access(user->home, X_OK) == 0 ? user->home : "/");
	return subfolder ? provide_subfolder(repo, subfolder, errors) : xstrdup(repo);
}
