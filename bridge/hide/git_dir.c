#include "bridge/hide/git_dir.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool has(int dir_fd, const char *name)
{
	struct stat st;

	return fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0;
}

bool git_dir_is_linked(int dir_fd)
{
	return has(dir_fd, "commondir");
}

bool git_dir_is_one(int dir_fd)
{
	return has(dir_fd, "HEAD") &&
	       ((has(dir_fd, "objects") && has(dir_fd, "refs")) || git_dir_is_linked(dir_fd));
}
