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

/* The worker remembers each value of an inode number's high bits, so these stay clear. */
#define INODE_SHIFT 16

/*
 * The guest has no staged content. With these, git takes a file's size and times as proof that it
 * is what was staged, though its inode and owner differ here, and status compares no contents.
 */
static const char guest_settings[] = "[core]\n\tcheckStat = minimal\n[status]\n\trenames = false\n";

static bool write_config(const struct git_place *place, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (!git_place_read_config(place, &text))
		return false;
	git_config_scrub(text.data, place->in_place, out);
	buf_puts(out, guest_settings);
	return true;
}

static const struct {
	const char *name;
	bool (*write)(const struct git_place *place, struct buf *out);
} written[] = {
	{ "HEAD", user_refs_write_head },
	{ "config", write_config },
	{ "packed-refs", user_refs_write_packed },
};

enum source {
	FROM_NOWHERE,
	FROM_FOLDER, /* it is one, whatever the host has */
	FROM_TEXT,   /* see written */
	FROM_PACKS,
	FROM_OWN, /* the host's file, in the git_place's folder of that name */
	FROM_COMMON,
};

/*
 * All that there is. Reflogs, FETCH_HEAD, hooks, backups and whatever other tools leave in a git
 * folder may quote a credential, and worktrees/ tells of folders that may not be shared.
 */
static const struct part {
	const char *folder;
	const char *name; /* may have wildcards, if the source can be listed */
	enum source source;
} parts[] = {
	{ "", "HEAD", FROM_TEXT },
	{ "", "config", FROM_TEXT },
	{ "", "packed-refs", FROM_TEXT },
	{ "", "refs", FROM_FOLDER },
	{ "", "index", FROM_OWN },
	{ "", "sharedindex.*", FROM_OWN },
	{ "", "MERGE_HEAD", FROM_OWN },
	{ "", "shallow", FROM_COMMON },
	{ "", "info", FROM_FOLDER },
	{ "info", "attributes", FROM_COMMON },
	{ "info", "exclude", FROM_COMMON },
	{ "info", "sparse-checkout", FROM_OWN },
	{ "", "objects", FROM_FOLDER },
	{ "objects", "pack", FROM_FOLDER },
	{ "objects/pack", "pack-*", FROM_PACKS },
};

static const char *last_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static enum source source_of(const char *path)
{
	const char *name = last_name(path);
	AUTO_FREE char *folder = xstrndup(path, name > path ? name - path - 1 : 0);

	if (!*path)
		return FROM_FOLDER;
	for (size_t i = 0; *path != '/' && i < ARRAY_LEN(parts); i++)
		if (str_eq(folder, parts[i].folder) && wild_match(parts[i].name, name, false))
			return parts[i].source;
	return FROM_NOWHERE;
}

bool made_up_shows(const char *path, bool is_dir)
{
	enum source source = source_of(path);

	return source != FROM_NOWHERE && is_dir == (source == FROM_FOLDER);
}

bool made_up_is_scrubbed(const char *path)
{
	return str_eq(path, "config") || str_eq(path, "packed-refs") || str_eq(path, "refs") ||
	       str_eq(path, "objects");
}

/* What is remembered of one repository. */
struct memory {
	char *dir;
	struct git_place place;
	bool found;
	struct text {
		struct buf content;
		uint64_t hash; /* 0 until it was tried */
		bool failed;
	} texts[ARRAY_LEN(written)];
	struct memory *next;
};

static struct memory *memories;
static int64_t forget_at;

static void forget(void)
{
	while (memories) {
		struct memory *memory = memories;

		memories = memory->next;
		for (size_t i = 0; i < ARRAY_LEN(written); i++)
			buf_free(&memory->texts[i].content);
		git_place_free(&memory->place);
		free(memory->dir);
		free(memory);
	}
	forget_at = clock_deadline(MADE_UP_MEMORY_MS);
}

static struct memory *recall(const char *dir)
{
	struct memory *memory;

	if (clock_now_ms() >= forget_at)
		forget();
	for (memory = memories; memory; memory = memory->next)
		if (str_eq(memory->dir, dir))
			return memory;
	memory = xcalloc(1, sizeof(*memory));
	*memory = (struct memory){ .dir = xstrdup(dir), .next = memories };
	memory->found = git_place_find(dir, &memory->place);
	return memories = memory;
}

static struct made_up_file in_memory(const struct made_up_question *question,
				     const struct buf *content, uint64_t hash, bool is_dir)
{
	/* Fixed, or every answer would look like a write. */
	static const struct timespec times[] = { { .tv_sec = 1 }, { .tv_sec = 1 } };
	uint64_t inode = text_hash(text_hash(hash, question->dir), question->path);
	AUTO_FD int fd = memfd_create("made-up", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, content->len) < 0 ||
	    (question->reads && fd_write_all(fd, content->data, content->len) < 0) ||
	    futimens(fd, times) < 0)
		return (struct made_up_file){ .fd = -errno };
	return (struct made_up_file){ take_fd(&fd), is_dir, (inode >> INODE_SHIFT) ?: 1 };
}

static struct made_up_file open_written(const struct made_up_question *question,
					struct memory *memory)
{
	size_t which = 0;
	struct text *text;

	while (!str_eq(written[which].name, question->path))
		which++;
	text = &memory->texts[which];
	if (text->hash == 0) {
		packs_doubt(&memory->place);
		text->failed = !written[which].write(&memory->place, &text->content);
		text->hash = text_hash(TEXT_HASH_START, buf_str(&text->content));
	}
	if (text->failed)
		return (struct made_up_file){ .fd = -EIO };
	return in_memory(question, &text->content, text->hash, false);
}

static const char *git_dir_of(const struct git_place *place, enum source source)
{
	return source == FROM_OWN ? place->own : place->common;
}

/* Appends the names that a part stands for, each ended by a NUL. */
static int list_part(const struct git_place *place, const struct part *part, struct buf *out)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", git_dir_of(place, part->source), part->folder);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (part->source == FROM_PACKS)
		return packs_list(place, out);
	/* A listing leaves out the names that turn out not to exist. */
	if (strchr(part->name, '*'))
		dir_list(dir, &names, &ignored);
	else
		strv_push(&names, part->name);
	for (size_t i = 0; i < names.len; i++)
		if (wild_match(part->name, names.items[i], false))
			buf_append(out, names.items[i], strlen(names.items[i]) + 1);
	return 0;
}

static struct made_up_file open_folder(const struct made_up_question *question,
				       const struct git_place *place)
{
	AUTO(buf_free) struct buf names = { 0 };

	for (size_t i = 0; question->reads && i < ARRAY_LEN(parts); i++)
		if (str_eq(parts[i].folder, question->path) &&
		    list_part(place, &parts[i], &names) < 0)
			return (struct made_up_file){ .fd = -EIO };
	return in_memory(question, &names, TEXT_HASH_START, true);
}

/* No folder, since its descriptor would lead anywhere. */
static int open_hosts_file(const char *git_dir, const char *path)
{
	AUTO_FD int fd = git_place_open(git_dir, path);
	struct stat st;

	if (fd < 0)
		return fd;
	return fstat(fd, &st) == 0 && S_ISREG(st.st_mode) ? take_fd(&fd) : -ENOENT;
}

static struct made_up_file answer(const struct made_up_question *question, struct memory *memory)
{
	const struct git_place *place = &memory->place;
	const char *path = question->path;
	enum source source = memory->found ? source_of(path) : FROM_NOWHERE;

	switch (source) {
	case FROM_FOLDER:
		return open_folder(question, place);
	case FROM_TEXT:
		return open_written(question, memory);
	case FROM_PACKS:
		return (struct made_up_file){ .fd = packs_open(place, last_name(path)) };
	case FROM_OWN:
	case FROM_COMMON:
		return (struct made_up_file){ .fd = open_hosts_file(git_dir_of(place, source),
								    path) };
	default:
		return (struct made_up_file){ .fd = -ENOENT };
	}
}

struct made_up_file made_up_open(const struct made_up_question *question)
{
	int64_t slow_from = clock_deadline(MADE_UP_MEMORY_MS / 2);
	struct made_up_file file = answer(question, recall(question->dir));

	/* Or a slow git would be asked again at every read. */
	if (clock_now_ms() > slow_from)
		forget_at = clock_deadline(MADE_UP_MEMORY_MS);
	return file;
}
