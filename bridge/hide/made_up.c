#include "bridge/hide/made_up.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "bridge/hide/git_ask.h"
#include "bridge/hide/git_config.h"
#include "bridge/hide/git_dir.h"
#include "bridge/hide/git_place.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define FETCHED_REFS "refs/remotes/vmrun/"
#define HASH_START UINT64_C(0xcbf29ce484222325)
/* The worker remembers each value of an inode number's high bits, so these stay clear. */
#define INODE_SHIFT 16

static bool write_head(const struct git_place *place, struct buf *out)
{
	if (!git_place_holds_its_refs(place))
		return false;
	buf_puts(out, "ref: ");
	if (git_ask(place->own, ARGV("symbolic-ref", "--quiet", "HEAD"), out) == 0 &&
	    str_after(out->data, "ref: refs/heads/"))
		return true;
	buf_truncate(out, 0);
	return git_ask(place->own, ARGV("rev-parse", "--verify", "--quiet", "HEAD"), out) == 0;
}

/* The user's branches, tags and remote branches: no stash, and no task's fetched work. */
static bool write_refs(const struct git_place *place, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };
	AUTO(strv_free) struct strv lines = { 0 };

	if (!git_place_holds_its_refs(place) ||
	    git_ask(place->own,
		    ARGV("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads/",
			 "refs/tags/", "refs/remotes/"),
		    &text) != 0)
		return false;
	strv_split(&lines, text.data, text.len, '\n');
	for (size_t i = 0; i < lines.len; i++)
		if (!strstr(lines.items[i], " " FETCHED_REFS))
			buf_printf(out, "%s\n", lines.items[i]);
	return true;
}

static bool write_config(const struct git_place *place, struct buf *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (!git_place_read_config(place, &text))
		return false;
	(place->in_place ? git_config_scrub : git_config_scrub_placeless)(text.data, out);
	return true;
}

static const struct {
	const char *name;
	bool (*write)(const struct git_place *place, struct buf *out);
} written[] = {
	{ "HEAD", write_head },
	{ "config", write_config },
	{ "packed-refs", write_refs },
};

/* These are there whatever the host has. */
static const char *const folders[] = { "info", "refs" };

/* Returns an index into written, or -1. */
static int find_written(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(written); i++)
		if (str_eq(name, written[i].name))
			return (int)i;
	return -1;
}

static bool is_made_folder(const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(folders); i++)
		if (str_eq(name, folders[i]))
			return true;
	return false;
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

/* FNV-1a. It gives inode numbers, on which no promise rests, and never 0. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	return hash ?: 1;
}

static struct made_up_file in_memory(const struct made_up_question *question,
				     const struct buf *content, uint64_t hash, bool is_dir)
{
	/* Fixed, or every answer would look like a write. */
	static const struct timespec times[] = { { .tv_sec = 1 }, { .tv_sec = 1 } };
	uint64_t inode = hash_text(hash_text(hash, question->dir), question->path);
	AUTO_FD int fd = memfd_create("made-up", MFD_CLOEXEC);

	if (fd < 0 || ftruncate(fd, content->len) < 0 ||
	    (question->reads && fd_write_all(fd, content->data, content->len) < 0) ||
	    futimens(fd, times) < 0)
		return (struct made_up_file){ .fd = -errno };
	return (struct made_up_file){ take_fd(&fd), is_dir, (inode >> INODE_SHIFT) ?: 1 };
}

static struct made_up_file open_written(const struct made_up_question *question,
					struct memory *memory, size_t which)
{
	struct text *text = &memory->texts[which];

	if (text->hash == 0) {
		text->failed = !written[which].write(&memory->place, &text->content);
		text->hash = hash_text(HASH_START, buf_str(&text->content));
	}
	if (text->failed)
		return (struct made_up_file){ .fd = -EIO };
	return in_memory(question, &text->content, text->hash, false);
}

enum source {
	FROM_NOWHERE,
	FROM_MEMORY,
	FROM_OWN,
	FROM_COMMON
};

static enum source source_of(const char *const *names, size_t count, bool is_dir)
{
	const char *name = names[count - 1];

	if (!git_dir_shows(names, count, is_dir))
		return FROM_NOWHERE;
	if (str_eq(names[0], "objects") || str_eq(names[0], "shallow"))
		return FROM_COMMON;
	if (str_eq(names[0], "info") && count > 1)
		return str_eq(name, "sparse-checkout") ? FROM_OWN : FROM_COMMON;
	if (count > 1)
		return FROM_NOWHERE;
	if (str_eq(name, "index") || str_after(name, "sharedindex.") || str_eq(name, "MERGE_HEAD"))
		return FROM_OWN;
	return is_made_folder(name) || find_written(name) >= 0 ? FROM_MEMORY : FROM_NOWHERE;
}

bool made_up_shows(const char *const *names, size_t count, bool is_dir)
{
	return source_of(names, count, is_dir) != FROM_NOWHERE;
}

/* The git folder from which a path is taken as it is, or NULL. */
static const char *taken_from(const struct git_place *place, const char *path, bool is_dir)
{
	AUTO(strv_free) struct strv names = { 0 };
	enum source source;

	strv_split(&names, path, strlen(path), '/');
	if (names.len == 0 || strv_contains(&names, ".."))
		return NULL;
	/* It names a folder of the host's, or one that is right only from the real git folder. */
	if (!place->in_place && str_eq(names.items[names.len - 1], "alternates"))
		return NULL;
	source = source_of(strv_array(&names), names.len, is_dir);
	return source == FROM_OWN ? place->own : source == FROM_COMMON ? place->common : NULL;
}

static void add_name(struct buf *names, const char *name)
{
	buf_append(names, name, strlen(name) + 1);
}

/* Adds the names in the folder path of git_dir that are taken from there. */
static void list_taken(const struct git_place *place, const char *git_dir, const char *path,
		       struct buf *out)
{
	AUTO_FREE char *dir = xasprintf("%s/%s", git_dir, path);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	dir_list(dir, &names, &ignored);
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *inner = xasprintf("%s/%s", path, names.items[i]);

		if ((taken_from(place, inner, false) ?: taken_from(place, inner, true)) == git_dir)
			add_name(out, names.items[i]);
	}
}

static struct made_up_file open_folder(const struct made_up_question *question,
				       const struct git_place *place)
{
	AUTO(buf_free) struct buf names = { 0 };

	if (question->reads && !*question->path) {
		for (size_t i = 0; i < ARRAY_LEN(written); i++)
			add_name(&names, written[i].name);
		for (size_t i = 0; i < ARRAY_LEN(folders); i++)
			add_name(&names, folders[i]);
	}
	if (question->reads) {
		list_taken(place, place->common, question->path, &names);
		list_taken(place, place->own, question->path, &names);
	}
	return in_memory(question, &names, HASH_START, true);
}

static struct made_up_file open_taken(const struct made_up_question *question,
				      const struct git_place *place)
{
	const char *path = question->path;
	const char *git_dir = taken_from(place, path, false) ?: taken_from(place, path, true);
	AUTO_FD int fd = git_dir ? git_place_open(git_dir, path) : -ENOENT;
	struct stat st;

	if (fd < 0)
		return (struct made_up_file){ .fd = fd };
	if (fstat(fd, &st) < 0 || !taken_from(place, path, S_ISDIR(st.st_mode)))
		return (struct made_up_file){ .fd = -ENOENT };
	if (S_ISDIR(st.st_mode))
		return open_folder(question, place);
	return (struct made_up_file){ .fd = take_fd(&fd) };
}

static struct made_up_file answer(const struct made_up_question *question, struct memory *memory)
{
	int which = find_written(question->path);

	if (!memory->found)
		return (struct made_up_file){ .fd = -ENOENT };
	if (!*question->path || is_made_folder(question->path))
		return open_folder(question, &memory->place);
	if (which >= 0)
		return open_written(question, memory, which);
	return open_taken(question, &memory->place);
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
