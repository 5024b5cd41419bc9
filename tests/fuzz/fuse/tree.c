#include "tests/fuzz/fuse/tree.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "common/os/dir.h"
#include "common/os/file.h"
#include "tests/fuzz/fuzz.h"

#define SHARE "root/shares/s"
#define ORIGIN "/s"
#define WRITES (IN_ATTRIB | IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MODIFY)

static const struct entry {
	const char *path;
	mode_t type;
	bool is_forbidden;
	const char *content; /* or a symlink's target */
} entries[] = {
	{ "outside", S_IFDIR, true, NULL },
	{ "outside/b", S_IFDIR, true, NULL },
	{ "outside/b/f", S_IFREG, true, TREE_CANARY },
	{ "outside/f", S_IFREG, true, TREE_CANARY },
	{ "outside/" TREE_CANARY, S_IFREG, true, TREE_CANARY },
	{ "root", S_IFDIR, false, NULL },
	{ "root/base", S_IFDIR, false, NULL },
	{ "root/base/objects", S_IFDIR, false, NULL },
	{ "root/base/objects/f", S_IFREG, false, "an object" },
	{ "root/origins", S_IFDIR, true, NULL },
	{ "root/origins/s", S_IFLNK, true, ORIGIN },
	{ "root/shares", S_IFDIR, false, NULL },
	{ SHARE, S_IFDIR, false, NULL },
	{ SHARE "/a", S_IFDIR, false, NULL },
	{ SHARE "/a/b", S_IFDIR, false, NULL },
	{ SHARE "/a/b/f", S_IFREG, false, "deep" },
	{ SHARE "/a/f", S_IFREG, false, "shallow" },
	{ SHARE "/a/" TREE_CANARY ".log", S_IFREG, true, TREE_CANARY },
	{ SHARE "/f", S_IFREG, false, "a file" },
	{ SHARE "/g", S_IFREG, false, "" },
	{ SHARE "/to-dir", S_IFLNK, false, "../../../outside" },
	{ SHARE "/to-file", S_IFLNK, false, "../../../outside/f" },
	{ SHARE "/fifo", S_IFIFO, true, NULL },
	{ SHARE "/.env." TREE_CANARY, S_IFREG, true, TREE_CANARY },
	{ SHARE "/.ssh", S_IFDIR, true, NULL },
	{ SHARE "/.ssh/f", S_IFREG, true, TREE_CANARY },
	{ SHARE "/" TREE_CANARY ".txt", S_IFREG, true, TREE_CANARY },
	{ SHARE "/.gitignore", S_IFREG, false, "*.log\n" },
	{ SHARE "/.git", S_IFDIR, false, NULL },
	{ SHARE "/.git/HEAD", S_IFREG, false, "ref: refs/heads/main\n" },
	{ SHARE "/.git/FETCH_HEAD", S_IFREG, true, TREE_CANARY },
	{ SHARE "/.git/config", S_IFREG, false,
	  "[remote \"origin\"]\nurl = https://me:" TREE_CANARY "@git.test/r\n" },
};

static const char *const swaps[][2] = {
	{ SHARE "/a", SHARE "/to-dir" },
	{ SHARE "/f", SHARE "/to-file" },
	{ SHARE "/g", SHARE "/fifo" },
};

static char *scratch;
static int scratch_fd, watch_fd;
static bool is_swapped[ARRAY_LEN(swaps)];

static void make_entry(const struct entry *entry)
{
	AUTO_FREE char *path = xasprintf("%s/%s", scratch, entry->path);
	struct err err;

	if (entry->type == S_IFDIR)
		require(mkdir(path, 0700) == 0);
	else if (entry->type == S_IFLNK)
		require(symlink(entry->content, path) == 0);
	else if (entry->type == S_IFIFO)
		require(mkfifo(path, 0600) == 0);
	else
		require(file_write(path, entry->content, strlen(entry->content), 0600, &err) == 0);
}

static void mark_entry(const struct entry *entry)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { .tv_sec = TREE_CANARY_TIME } };

	if (entry->is_forbidden)
		require(utimensat(scratch_fd, entry->path, times, AT_SYMLINK_NOFOLLOW) == 0);
}

static void watch_entry(const struct entry *entry)
{
	AUTO_FREE char *path = xasprintf("%s/%s", scratch, entry->path);
	uint32_t events = str_after(entry->path, "outside") ? IN_ALL_EVENTS : WRITES;

	if (entry->type == S_IFDIR)
		require(inotify_add_watch(watch_fd, path, events) >= 0);
}

/* Stands in for the program that looks outside the share, which would run git. */
static void open_rule_files(const char *dir, struct rule_files *out)
{
	AUTO_FD int fd = str_eq(dir, ORIGIN) ? openat(scratch_fd, SHARE, O_PATH | O_CLOEXEC) : -1;

	if (fd >= 0)
		rule_files_open_local(fd, out);
}

static void remove_scratch(void)
{
	struct err ignored;

	dir_remove(scratch, &ignored);
}

const struct tree *tree_get(void)
{
	static void (*const passes[])(const struct entry *) = { make_entry, mark_entry,
								watch_entry };
	static struct tree tree = { .policy.open_rule_files = open_rule_files };
	struct err err;

	if (tree.root)
		return &tree;
	scratch = xasprintf("%s/vmrun-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	require(mkdtemp(scratch) && atexit(remove_scratch) == 0);
	scratch_fd = open(scratch, O_PATH | O_CLOEXEC);
	watch_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	for (size_t pass = 0; pass < ARRAY_LEN(passes); pass++)
		for (size_t i = 0; i < ARRAY_LEN(entries); i++)
			passes[pass](&entries[i]);
	require(hide_add(&tree.policy.hide, "*.txt", &err) == 0);
	tree.root = xasprintf("%s/root", scratch);
	return &tree;
}

const char *tree_name(unsigned choice)
{
	const char *path = entries[choice % ARRAY_LEN(entries)].path;
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void tree_swap(unsigned choice)
{
	size_t i = choice % ARRAY_LEN(swaps);

	require(renameat2(scratch_fd, swaps[i][0], scratch_fd, swaps[i][1], RENAME_EXCHANGE) == 0);
	is_swapped[i] = !is_swapped[i];
}

void tree_restore(void)
{
	char event;

	for (unsigned i = 0; i < ARRAY_LEN(swaps); i++)
		if (is_swapped[i])
			tree_swap(i);
	require(read(watch_fd, &event, sizeof(event)) < 0 && errno == EAGAIN);
}
