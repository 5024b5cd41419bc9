#include "bridge/hide/rule_files.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "bridge/hide/attributes.h"
#include "bridge/hide/git_ask.h"
#include "bridge/hide/git_config.h"
#include "bridge/hide/git_dirs.h"
#include "bridge/hide/tracked.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "common/os/dir.h"
#include "common/os/file.h"

/* Returns a descriptor, or -1. As for git, only a regular file counts. */
static int open_regular(int dir_fd, const char *path, bool follows, struct facts *facts)
{
	struct stat st;
	int fd = -1;

	if (fstatat(dir_fd, path, &st, follows ? 0 : AT_SYMLINK_NOFOLLOW) == 0) {
		if (!S_ISREG(st.st_mode))
			return -1;
		fd = openat(dir_fd, path,
			    O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC |
				    (follows ? 0 : O_NOFOLLOW));
		facts->incomplete |= fd < 0 && errno != ENOENT;
	}
	return fd;
}

int open_without_symlinks(int dir_fd, const char *path, int flags)
{
	struct open_how how = {
		.flags = flags | O_CLOEXEC,
		.resolve = RESOLVE_NO_SYMLINKS | (dir_fd == AT_FDCWD ? 0 : RESOLVE_BENEATH),
	};

	return syscall(SYS_openat2, dir_fd, path, &how, sizeof(how));
}

bool facts_read(int fd, size_t max_len, struct buf *out)
{
	struct stat st;
	ssize_t len;

	if (fstat(fd, &st) < 0 || (size_t)st.st_size > max_len)
		return false;
	len = TEMP_FAILURE_RETRY(pread(fd, buf_reserve(out, st.st_size), st.st_size, 0));
	buf_commit(out, MAX(len, 0));
	return len >= 0;
}

void facts_gather_nearby(int dir_fd, struct facts *out)
{
	struct stat st;

	out->files[FACT_GITIGNORE] = open_regular(dir_fd, ".gitignore", false, out);
	out->files[FACT_GITATTRIBUTES] = open_regular(dir_fd, ".gitattributes", false, out);
	out->is_git_dir = git_dir_is_one(dir_fd);
	out->is_linked = out->is_git_dir && git_dir_is_linked(dir_fd);
	out->is_top = fstatat(dir_fd, ".git", &st, AT_SYMLINK_NOFOLLOW) == 0;
}

static char *join(const char *dir, const char *path)
{
	return *path == '/' ? xstrdup(path) : xasprintf("%s/%s", dir, path);
}

/* The folder that a file in dir names after prefix; or NULL. */
static char *follow(const char *dir, const char *file, const char *prefix, struct facts *facts)
{
	AUTO_FREE char *path = join(dir, file);
	AUTO_FD int fd = open_regular(AT_FDCWD, path, true, facts);
	AUTO(buf_free) struct buf text = { 0 };
	const char *target;

	if (fd < 0 || !facts_read(fd, PATH_MAX, &text))
		return NULL;
	buf_chomp(&text);
	target = str_after(buf_str(&text), prefix);
	return target ? join(dir, target) : NULL;
}

/* A .git file counts even if it leads nowhere: a worktree that was moved keeps its secrets. */
static char *find_git_dir(const char *top, struct facts *facts)
{
	AUTO_FREE char *path = join(top, ".git");
	AUTO_FD int fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return follow(top, ".git", "gitdir: ", facts);
	return git_dir_is_one(fd) ? take_ptr(&path) : NULL;
}

static bool states_its_format(const char *common_dir, struct facts *facts)
{
	AUTO_FREE char *path = join(common_dir, "config");
	AUTO_FD int fd = open_regular(AT_FDCWD, path, true, facts);
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(buf_free) struct buf version = { 0 };

	if (facts_read(fd, GIT_CONFIG_BYTES_MAX, &text))
		git_config_get(buf_str(&text), "core", "repositoryformatversion", &version);
	return version.len > 0;
}

static char *default_file(const char *name)
{
	const char *config = getenv("XDG_CONFIG_HOME");

	return config && *config ? xasprintf("%s/git/%s", config, name)
				 : xasprintf("%s/.config/git/%s", getenv("HOME") ?: "", name);
}

/* Only git knows what ~user and %(prefix) stand for. Returns NULL if it cannot say. */
static char *expand(const char *git_dir, const char *path)
{
	AUTO_FREE char *setting = xasprintf("vmrun.path=%s", path);
	AUTO(buf_free) struct buf text = { 0 };

	if (str_after(path, "~/") && getenv("HOME"))
		return join(getenv("HOME"), path + strlen("~/"));
	if (*path != '~' && *path != '%')
		return str_after(path, ":(") ? NULL : xstrdup(path);
	if (git_ask(git_dir, ARGV("-c", setting, "config", "-z", "--type=path", "vmrun.path"),
		    &text) != 0)
		return NULL;
	return buf_take(&text);
}

/* Opens the file that a setting names, in place of that of an earlier setting. */
static void open_named(const char *top, const char *git_dir, const char *value,
		       enum fact_file which, struct facts *facts)
{
	/* To git 2.52 and later, such a setting counts only if the file exists. */
	const char *optional = str_after(value, ":(optional)");
	AUTO_FREE char *expanded = expand(git_dir, optional ?: value);
	AUTO_FREE char *path = expanded ? join(top, expanded) : NULL;

	facts->incomplete |= !path;
	if (path && (!optional || file_exists(path))) {
		close_fd(&facts->files[which]);
		facts->files[which] = open_regular(AT_FDCWD, path, true, facts);
	}
}

/* key is "DRIVER.clean" or the like, and what follows is its value. */
static void note_driver(const char *key, struct facts *facts)
{
	const char *dot = memrchr(key, '.', strcspn(key, "\n"));
	AUTO_FREE char *driver = xstrndup(key, dot ? dot - key : 0);
	size_t used = strlen(facts->drivers);
	size_t room = sizeof(facts->drivers) - used;

	if (attributes_driver_counts(driver))
		facts->any_driver |=
			(size_t)snprintf(facts->drivers + used, room, "%s\n", driver) >= room;
}

static void note_setting(const char *top, const char *git_dir, const char *entry,
			 struct facts *facts)
{
	const char *rest;

	if ((rest = str_after(entry, "core.excludesfile\n")))
		open_named(top, git_dir, rest, FACT_GLOBAL_EXCLUDES, facts);
	else if ((rest = str_after(entry, "core.attributesfile\n")))
		open_named(top, git_dir, rest, FACT_GLOBAL_ATTRIBUTES, facts);
	else if ((rest = str_after(entry, "filter.")))
		note_driver(rest, facts);
	else if (str_after(entry, "core.ignorecase"))
		facts->folds_case = !str_ends_with(entry, "\nfalse");
	else if (str_after(entry, "core.ignorestat"))
		facts->assumes_all_unchanged = !str_ends_with(entry, "\nfalse");
}

/* Git alone knows all its includes and conditions. */
static void read_settings(const char *top, const char *git_dir, const char *common_dir,
			  struct facts *facts)
{
	static const char keys[] =
		"^(core\\.(excludesfile|attributesfile|ignorecase|ignorestat|"
		"repositoryformatversion)|filter\\..*\\.(clean|smudge|process))$";
	AUTO(buf_free) struct buf text = { 0 };
	int status = git_ask(
		git_dir, ARGV("config", "-z", "--type=bool-or-str", "--get-regexp", keys), &text);
	struct cursor in = cursor_over(text.data, text.len);
	bool opened = false;

	for (const char *entry; cursor_string(&in, &entry);) {
		opened |= str_after(entry, "core.repositoryformatversion") != NULL;
		note_setting(top, git_dir, entry, facts);
	}
	/* A git that is too old for the repository passes over its settings, and does not fail. */
	if ((status != 0 && status != 1) || (!opened && states_its_format(common_dir, facts)))
		facts->incomplete = facts->any_driver = true;
}

static void open_in(const char *dir, const char *file, enum fact_file which, struct facts *facts)
{
	AUTO_FREE char *path = join(dir, file);

	facts->files[which] = open_regular(AT_FDCWD, path, true, facts);
}

static void open_shared_index(const char *git_dir, struct facts *facts)
{
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(buf_free) struct buf index = { 0 };
	AUTO(buf_free) struct buf name = { 0 };
	bool may_be_split = false;
	struct err ignored;

	dir_list(git_dir, &names, &ignored);
	for (size_t i = 0; i < names.len; i++)
		may_be_split |= str_after(names.items[i], TRACKED_SHARED_PREFIX) != NULL;
	if (may_be_split && facts_read(facts->files[FACT_INDEX], TRACKED_BYTES_MAX, &index))
		tracked_name_shared(cursor_over(index.data, index.len), &name);
	if (name.len > 0)
		open_in(git_dir, name.data, FACT_SHARED_INDEX, facts);
}

static void gather_repository(const char *top, const char *git_dir, struct facts *out)
{
	AUTO_FREE char *common_dir = follow(git_dir, "commondir", "", out) ?: xstrdup(git_dir);
	AUTO_FREE char *excludes = default_file("ignore");
	AUTO_FREE char *attributes = default_file("attributes");
	AUTO(git_place_free) struct git_place place = { 0 };

	if (!out->is_git_dir && git_place_find(top, &place))
		snprintf(out->common_dir, sizeof(out->common_dir), "%s", place.common);
	open_in(top, excludes, FACT_GLOBAL_EXCLUDES, out);
	open_in(top, attributes, FACT_GLOBAL_ATTRIBUTES, out);
	read_settings(top, git_dir, common_dir, out);
	open_in(common_dir, "info/exclude", FACT_INFO_EXCLUDE, out);
	open_in(common_dir, "info/attributes", FACT_INFO_ATTRIBUTES, out);
	open_in(git_dir, "index", FACT_INDEX, out);
	open_shared_index(git_dir, out);
}

void facts_gather(const char *dir, struct facts *out)
{
	AUTO_FD int fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO_FREE char *git_dir = NULL;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0) {
		out->incomplete = true;
		return;
	}
	out->device = st.st_dev;
	out->inode = st.st_ino;
	facts_gather_nearby(fd, out);
	git_dir = out->is_top ? find_git_dir(dir, out) : NULL;
	out->is_top = git_dir != NULL;
	if (git_dir)
		gather_repository(dir, git_dir, out);
}

void facts_free(struct facts *facts)
{
	for (size_t i = 0; i < FACT_FILE_COUNT; i++)
		close_fd(&facts->files[i]);
	*facts = (struct facts)FACTS_INIT;
}
