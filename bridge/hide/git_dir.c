#include "bridge/hide/git_dir.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "bridge/hide/wild.h"
#include "common/base/alloc.h"
#include "common/base/str.h"

#define HEX "[0-9a-f]"
#define PARTS_MAX 5

/* The folders that lead to these show too. */
static const char *const shown[][PARTS_MAX + 1] = {
	{ "objects", HEX HEX, HEX HEX HEX HEX "*" },
	{ "objects", "pack", "*.pack" },
	{ "objects", "pack", "*.idx" },
	{ "objects", "pack", "*.promisor" },
	{ "objects", "info", "alternates" },
	{ "objects", "info", "commit-graph" },
	{ "objects", "info", "commit-graphs", "*" },
	{ "HEAD" },
	{ "ORIG_HEAD" },
	{ "MERGE_HEAD" },
	{ "CHERRY_PICK_HEAD" },
	{ "REVERT_HEAD" },
	{ "packed-refs" },
	{ "shallow" },
	{ "index" },
	{ "sharedindex.*" },
	{ "info", "exclude" },
	{ "info", "attributes" },
	{ "info", "sparse-checkout" },
	{ "lfs", "objects", HEX HEX, HEX HEX, HEX HEX HEX HEX "*" },
};

static bool has(int dir_fd, const char *name)
{
	struct stat st;

	return fstatat(dir_fd, name, &st, AT_SYMLINK_NOFOLLOW) == 0;
}

bool git_dir_is_linked(int dir_fd)
{
	return has(dir_fd, "commondir");
}

bool git_dir_uses_reftable(int dir_fd)
{
	return has(dir_fd, "reftable") && !git_dir_is_linked(dir_fd);
}

bool git_dir_is_one(int dir_fd)
{
	return has(dir_fd, "HEAD") &&
	       ((has(dir_fd, "objects") && has(dir_fd, "refs")) || git_dir_is_linked(dir_fd));
}

bool git_dir_is_config(const char *const *names, size_t count)
{
	return count == 1 && (str_eq(names[0], "config") || str_eq(names[0], "config.worktree"));
}

/* Not worktrees/: it tells of folders that may not be shared, and those that are do without it. */
bool git_dir_may_nest(const char *const *names)
{
	return str_eq(names[0], "modules");
}

static bool matches(const char *const *parts, const char *const *names, size_t count, bool is_dir)
{
	for (size_t i = 0; i < count; i++)
		if (!parts[i] || !wild_match(parts[i], names[i], false))
			return false;
	return is_dir == (parts[count] != NULL);
}

bool git_dir_shows(const char *const *names, size_t count, bool is_dir)
{
	if (str_eq(names[0], "refs"))
		return true;
	if (git_dir_may_nest(names))
		return is_dir;
	for (size_t i = 0; i < ARRAY_LEN(shown); i++)
		if (matches(shown[i], names, count, is_dir))
			return true;
	return !is_dir && git_dir_is_config(names, count);
}
