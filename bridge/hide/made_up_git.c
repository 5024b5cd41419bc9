#include "bridge/hide/made_up_git.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "bridge/hide/git_config.h"
#include "bridge/hide/git_dirs.h"
#include "bridge/hide/pack_cache.h"
#include "bridge/hide/text_hash.h"
#include "bridge/hide/user_refs.h"
#include "bridge/hide/wildmatch.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"

/* Keeps an inode number's high bits clear: the worker's inode_map has a slot for each value. */
#define INODE_SHIFT 16

/*
 * Staged blobs are not packed for the guest, so `git status` must not need them. These settings
 * make it trust a file's size and times, though its inode and owner differ, and look for no
 * renames.
 */
static const char guest_settings[] = "[core]\n\tcheckStat = minimal\n[status]\n\trenames = false\n";

static bool write_config(const struct git_dirs *dirs, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (!git_dirs_read_config(dirs, &text))
		return false;
	git_config_scrub(text.data, dirs->in_place, out);
	buf_puts(out, guest_settings);
	return true;
}

enum source {
	FROM_FOLDER, /* a folder that always exists */
	FROM_TEXT,   /* generated in memory */
	FROM_PACKS,
	FROM_OWN, /* the host's file, from git_dirs.own or .common */
	FROM_COMMON,
};

/*
 * Everything that a made-up folder has. Reflogs, FETCH_HEAD, hooks, backups and other tools' files
 * may quote a credential, and worktrees/ names folders that may not be shared.
 */
static const struct part {
	const char *folder;
	const char *name; /* may have wildcards, if the source can be listed */
	enum source source;
	bool (*write)(const struct git_dirs *dirs, struct buf *out); /* for FROM_TEXT */
} parts[] = {
	{ "", "HEAD", .source = FROM_TEXT, .write = user_refs_write_head },
	{ "", "config", .source = FROM_TEXT, .write = write_config },
	{ "", "packed-refs", .source = FROM_TEXT, .write = user_refs_write_packed },
	{ "", "refs", .source = FROM_FOLDER },
	{ "", "index", .source = FROM_OWN },
	{ "", "sharedindex.*", .source = FROM_OWN },
	{ "", "MERGE_HEAD", .source = FROM_OWN },
	{ "", "shallow", .source = FROM_COMMON },
	{ "", "info", .source = FROM_FOLDER },
	{ "info", "attributes", .source = FROM_COMMON },
	{ "info", "exclude", .source = FROM_COMMON },
	{ "info", "sparse-checkout", .source = FROM_OWN },
	{ "", "objects", .source = FROM_FOLDER },
	{ "objects", "pack", .source = FROM_FOLDER },
	{ "objects/pack", "pack-*", .source = FROM_PACKS },
};

static const struct part *find_part(const char *path)
{
	static const struct part top = { .source = FROM_FOLDER };
	const char *name = basename(path);
	AUTO_FREE char *folder = xstrndup(path, name > path ? name - path - 1 : 0);

	for (size_t i = 0; *path != '/' && i < ARRAY_LEN(parts); i++)
		if (str_eq(folder, parts[i].folder) && wildmatch_name(parts[i].name, name, false))
			return &parts[i];
	return *path ? NULL : &top;
}

bool made_up_git_has(const char *path, bool is_dir)
{
	const struct part *part = find_part(path);

	return part && is_dir == (part->source == FROM_FOLDER);
}

bool made_up_git_is_scrubbed(const char *path)
{
	return str_eq(path, "config") || str_eq(path, "packed-refs") || str_eq(path, "refs") ||
	       str_eq(path, "objects");
}

/* One repository in the cache. */
struct cached_repo {
	char *dir;
	struct git_dirs dirs;
	bool found;
	struct text {
		struct buf content;
		uint64_t hash; /* 0 until it is first generated */
		bool failed;
	} texts[ARRAY_LEN(parts)];
	struct cached_repo *next;
};

static struct cached_repo *cache;
static int64_t cache_deadline;

void made_up_git_forget(void)
{
	while (cache) {
		struct cached_repo *cached = cache;

		cache = cached->next;
		for (size_t i = 0; i < ARRAY_LEN(parts); i++)
			buf_free(&cached->texts[i].content);
		git_dirs_free(&cached->dirs);
		free(cached->dir);
		free(cached);
	}
	cache_deadline = clock_deadline(MADE_UP_CACHE_MS);
}

static struct cached_repo *find_or_add(const char *dir)
{
	struct cached_repo *cached;

	if (clock_now_ms() >= cache_deadline)
		made_up_git_forget();
	for (cached = cache; cached; cached = cached->next)
		if (str_eq(cached->dir, dir))
			return cached;
	cached = xcalloc(1, sizeof(*cached));
	*cached = (struct cached_repo){ .dir = xstrdup(dir), .next = cache };
	cached->found = git_dirs_find(dir, &cached->dirs);
	return cache = cached;
}

static struct made_up_file make_memfd(const struct made_up_request *request,
				      const struct buf *content, uint64_t hash, bool is_dir)
{
	/* Fixed times, or the guest would take every answer for a change. */
	static const struct timespec times[] = { { .tv_sec = 1 }, { .tv_sec = 1 } };
	uint64_t inode = text_hash(text_hash(hash, request->dir), request->path);
	AUTO_FD int fd = memfd_create("made-up", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, content->len) < 0 ||
	    (request->reads && fd_write_all(fd, content->data, content->len) < 0) ||
	    futimens(fd, times) < 0)
		return (struct made_up_file){ .fd = -errno };
	return (struct made_up_file){ take_fd(&fd), is_dir, (inode >> INODE_SHIFT) ?: 1 };
}

static struct made_up_file open_generated(const struct made_up_request *request,
					  struct cached_repo *cached, const struct part *part)
{
	struct text *text = &cached->texts[part - parts];

	if (text->hash == 0) {
		pack_cache_expire(&cached->dirs);
		text->failed = !part->write(&cached->dirs, &text->content);
		text->hash = text_hash(TEXT_HASH_START, buf_str(&text->content));
	}
	if (text->failed)
		return (struct made_up_file){ .fd = -EIO };
	return make_memfd(request, &text->content, text->hash, false);
}

static const char *git_dir_of(const struct git_dirs *dirs, enum source source)
{
	return source == FROM_OWN ? dirs->own : dirs->common;
}

/* Appends the names that a part stands for, each ended by a NUL. */
static int list_part(const struct git_dirs *dirs, const struct part *part, struct buf *out)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", git_dir_of(dirs, part->source), part->folder);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (part->source == FROM_PACKS)
		return pack_cache_list(dirs, out);
	/* A listing leaves out the names that turn out not to exist. */
	if (strchr(part->name, '*'))
		dir_list(dir, &names, &ignored);
	else
		strv_push(&names, part->name);
	for (size_t i = 0; i < names.len; i++)
		if (wildmatch_name(part->name, names.items[i], false))
			buf_append(out, names.items[i], strlen(names.items[i]) + 1);
	return 0;
}

static struct made_up_file open_folder(const struct made_up_request *request,
				       const struct git_dirs *dirs)
{
	AUTO(buf_free) struct buf names = { 0 };

	for (size_t i = 0; request->reads && i < ARRAY_LEN(parts); i++)
		if (str_eq(parts[i].folder, request->path) &&
		    list_part(dirs, &parts[i], &names) < 0)
			return (struct made_up_file){ .fd = -EIO };
	return make_memfd(request, &names, TEXT_HASH_START, true);
}

/* Refuses a folder, since the worker could reach any path from a folder's descriptor. */
static int open_hosts_file(const char *git_dir, const char *path)
{
	AUTO_FD int fd = git_dirs_open(git_dir, path);
	struct stat st;

	if (fd < 0)
		return fd;
	return fstat(fd, &st) == 0 && S_ISREG(st.st_mode) ? take_fd(&fd) : -ENOENT;
}

static struct made_up_file answer(const struct made_up_request *request, struct cached_repo *cached)
{
	const struct git_dirs *dirs = &cached->dirs;
	const char *path = request->path;
	const struct part *part = cached->found ? find_part(path) : NULL;

	if (!part)
		return (struct made_up_file){ .fd = -ENOENT };
	if (part->source == FROM_FOLDER)
		return open_folder(request, dirs);
	if (part->source == FROM_TEXT)
		return open_generated(request, cached, part);
	if (part->source == FROM_PACKS)
		return (struct made_up_file){ .fd = pack_cache_open(dirs, basename(path)) };
	return (struct made_up_file){ .fd = open_hosts_file(git_dir_of(dirs, part->source), path) };
}

struct made_up_file made_up_git_open(const struct made_up_request *request)
{
	int64_t slow_from = clock_deadline(MADE_UP_CACHE_MS / 2);
	struct made_up_file file = answer(request, find_or_add(request->dir));

	/* Extend the cache, or a slow git would run again at every read. */
	if (clock_now_ms() > slow_from)
		cache_deadline = clock_deadline(MADE_UP_CACHE_MS);
	return file;
}
