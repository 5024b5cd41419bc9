#include "bridge/hide/pack_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "bridge/hide/git_ask.h"
#include "bridge/hide/packer.h"
#include "bridge/hide/text_hash.h"
#include "bridge/hide/user_refs.h"
#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/say.h"

/* A failure is tried again when the refs change, or after this many times its own duration. */
#define RETRY_FACTOR 10

/* A layer's files are NUMBER.tips, .pack and .idx. The guest sees the last two, under its name. */
static const char *const pack_suffixes[] = { ".pack", ".idx" };
#define TIPS_SUFFIX ".tips"

struct layer {
	uint64_t number;
	char *name;
	uint64_t bytes;
};

struct stack {
	char *git_dir;
	struct layer layers[PACK_CACHE_LAYERS_MAX];
	size_t count;

	/* What the last update was made from. */
	uint64_t tips_hash;
	uint64_t depth_hash;
	int64_t retry_at; /* 0 if it worked */

	bool usable;
	int64_t valid_until;
	TAILQ_ENTRY(stack) link;
};

/* All that decides which objects a repository is to show. */
struct history {
	struct buf tips;
	struct buf shallow;
	char *objects;
	uint64_t depth_hash; /* changes when a shallow or partial clone is deepened */
};

static char *cache_dir;
static uint64_t last_number;
/* Most recently used first. */
static TAILQ_HEAD(stack_list, stack) stacks = TAILQ_HEAD_INITIALIZER(stacks);

static char *layer_path(const struct layer *layer, const char *suffix)
{
	return xasprintf("%s/%" PRIu64 "%s", cache_dir, layer->number, suffix);
}

/* Truncates first, or a guest that holds the file open would keep its content and its space. */
static void remove_file(const struct layer *layer, const char *suffix)
{
	AUTO_FREE char *path = layer_path(layer, suffix);
	AUTO_FD int fd = open(path, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
}

static void truncate_stack(struct stack *stack, size_t count)
{
	while (stack->count > count) {
		struct layer *layer = &stack->layers[--stack->count];

		for (size_t i = 0; i < ARRAY_LEN(pack_suffixes); i++)
			remove_file(layer, pack_suffixes[i]);
		remove_file(layer, TIPS_SUFFIX);
		free(layer->name);
	}
}

static uint64_t stack_bytes(const struct stack *stack)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < stack->count; i++)
		bytes += stack->layers[i].bytes;
	return bytes;
}

static void evict_from(struct stack *stack)
{
	while (stack) {
		struct stack *next = TAILQ_NEXT(stack, link);

		TAILQ_REMOVE(&stacks, stack, link);
		truncate_stack(stack, 0);
		free(stack->git_dir);
		free(stack);
		stack = next;
	}
}

/* Applies the limits to every repository but the one in use. */
static void evict_over_limits(void)
{
	struct stack *stack = TAILQ_FIRST(&stacks);
	uint64_t bytes = 0;
	size_t count = 1;

	while ((stack = TAILQ_NEXT(stack, link))) {
		bytes += stack_bytes(stack);
		if (bytes > PACK_CACHE_BYTES_MAX || ++count > PACK_CACHE_REPOSITORIES_MAX)
			break;
	}
	evict_from(stack);
}

void pack_cache_start(const char *dir)
{
	evict_from(TAILQ_FIRST(&stacks));
	last_number = 0;
	free(cache_dir);
	cache_dir = xstrdup(dir);
	packer_find_git();
}

static int read_top_tips(const struct stack *stack, struct buf *out, struct err *err)
{
	AUTO_FREE char *path =
		stack->count > 0 ? layer_path(&stack->layers[stack->count - 1], TIPS_SUFFIX) : NULL;

	return path ? file_read(path, 2 * (size_t)GIT_ASK_BYTES_MAX, out, err) : 0;
}

static bool reaches_top_layer(const char *tips, const struct stack *stack, struct packer *packer)
{
	AUTO(buf_free) struct buf old = { 0 };
	struct err ignored;

	return read_top_tips(stack, &old, &ignored) == 0 &&
	       packer_reaches(packer, tips, buf_str(&old));
}

/* Leaves half of the free space, since the task's disk and pushes are on the same file system. */
static uint64_t room_for(const struct stack *stack)
{
	struct statvfs fs;

	if (statvfs(cache_dir, &fs) < 0)
		return 0;
	return MIN(PACK_CACHE_BYTES_MAX - MIN(stack_bytes(stack), PACK_CACHE_BYTES_MAX),
		   (uint64_t)fs.f_bavail * fs.f_frsize / 2);
}

static int move_into_cache(struct layer *layer, const struct packer *packer, const char *tips,
			   struct err *err)
{
	AUTO_FREE char *tips_path = layer_path(layer, TIPS_SUFFIX);

	for (size_t i = 0; i < ARRAY_LEN(pack_suffixes); i++) {
		AUTO_FREE char *from =
			xasprintf("%s/%s%s", packer->dir, layer->name, pack_suffixes[i]);
		AUTO_FREE char *to = layer_path(layer, pack_suffixes[i]);
		struct stat st;

		/* Git makes them read-only, and remove_file() must write. */
		if (lstat(from, &st) < 0 || chmod(from, 0644) < 0 || rename(from, to) < 0)
			return err_sys(err, "cannot keep %s", from);
		layer->bytes += st.st_size;
	}
	layer->bytes += strlen(tips);
	return file_write(tips_path, tips, strlen(tips), 0600, err);
}

static int add_layer(struct stack *stack, struct packer *packer, const char *tips, struct err *err)
{
	AUTO(buf_free) struct buf known = { 0 };
	AUTO(buf_free) struct buf name = { 0 };
	struct layer *layer = &stack->layers[stack->count];

	packer->file_bytes_max = room_for(stack);
	if (read_top_tips(stack, &known, err) < 0 ||
	    packer_pack(packer, tips, buf_str(&known), &name, err) < 0)
		return -1;
	if (name.len == 0)
		return 0;
	*layer = (struct layer){ .number = ++last_number, .name = buf_take(&name) };
	stack->count++;
	if (move_into_cache(layer, packer, tips, err) == 0)
		return 0;
	truncate_stack(stack, stack->count - 1);
	return -1;
}

static int rebuild_layers(struct stack *stack, const struct history *history, struct err *err)
{
	const char *tips = buf_str(&history->tips);
	AUTO_FREE char *dir = xasprintf("%s/work", cache_dir);
	AUTO(packer_close)
	struct packer packer = { .dir = dir,
				 .objects = history->objects,
				 .file_bytes_max = room_for(stack) };
	AUTO(buf_free) struct buf old_commit = { 0 };

	if (history->depth_hash != stack->depth_hash)
		truncate_stack(stack, 0);
	/* Repack all but the two lowest layers, which have most of the bytes. */
	if (stack->count == PACK_CACHE_LAYERS_MAX)
		truncate_stack(stack, 2);
	if (packer_open(&packer, tips, buf_str(&history->shallow), err) < 0)
		return -1;
	while (stack->count > 0 && !reaches_top_layer(tips, stack, &packer))
		truncate_stack(stack, stack->count - 1);
	if (stack->count == 0)
		packer_find_ancestor(&packer, tips, PACK_CACHE_RECENT_COMMITS, &old_commit);
	if (old_commit.len > 0 && add_layer(stack, &packer, old_commit.data, err) < 0)
		return -1;
	return add_layer(stack, &packer, tips, err);
}

static void history_free(struct history *history)
{
	buf_free(&history->tips);
	buf_free(&history->shallow);
	free(history->objects);
}

static bool read_history(const struct git_dirs *dirs, struct history *out)
{
	AUTO_FD int objects = git_dirs_open(dirs->common, "objects");
	AUTO_FREE char *pack_dir = xasprintf("%s/objects/pack", dirs->common);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (objects < 0 || !user_refs_write_tips(dirs, &out->tips) ||
	    !git_dirs_read_text(dirs->common, "shallow", GIT_ASK_BYTES_MAX, &out->shallow))
		return false;
	out->objects = xasprintf("%s/objects", dirs->common);
	out->depth_hash = text_hash(TEXT_HASH_START, buf_str(&out->shallow));
	dir_list(pack_dir, &names, &ignored);
	for (size_t i = 0; i < names.len; i++)
		if (str_ends_with(names.items[i], ".promisor"))
			out->depth_hash = text_hash(out->depth_hash, names.items[i]);
	return true;
}

/* Returns whether the layers now hold just what the refs reach. */
static bool update(struct stack *stack, const struct git_dirs *dirs)
{
	AUTO(history_free) struct history history = { 0 };
	int64_t start = clock_now_ms();
	uint64_t tips_hash;
	struct err err;
	bool is_same;

	if (!read_history(dirs, &history))
		return false;
	tips_hash = text_hash(TEXT_HASH_START, buf_str(&history.tips));
	is_same = tips_hash == stack->tips_hash && history.depth_hash == stack->depth_hash;
	if (is_same && (stack->retry_at == 0 || start < stack->retry_at))
		return stack->retry_at == 0;
	stack->retry_at = 0;
	if (rebuild_layers(stack, &history, &err) < 0) {
		stack->retry_at = clock_now_ms() + RETRY_FACTOR * (clock_now_ms() - start);
		if (!is_same)
			say("cannot show the history of %s: %s", dirs->common, err.text);
	}
	stack->tips_hash = tips_hash;
	stack->depth_hash = history.depth_hash;
	return stack->retry_at == 0;
}

static struct stack *find_stack(const struct git_dirs *dirs)
{
	struct stack *stack;

	TAILQ_FOREACH(stack, &stacks, link)
		if (str_eq(stack->git_dir, dirs->common))
			break;
	return stack;
}

void pack_cache_expire(const struct git_dirs *dirs)
{
	struct stack *stack = find_stack(dirs);

	if (stack)
		stack->valid_until = 0;
}

/* Brings a repository's layers up to date. Returns NULL if that failed. */
static const struct stack *current_stack(const struct git_dirs *dirs)
{
	struct stack *stack = find_stack(dirs);

	if (!cache_dir)
		return NULL;
	if (stack) {
		TAILQ_REMOVE(&stacks, stack, link);
	} else {
		stack = xcalloc(1, sizeof(*stack));
		stack->git_dir = xstrdup(dirs->common);
	}
	TAILQ_INSERT_HEAD(&stacks, stack, link);
	if (clock_now_ms() >= stack->valid_until) {
		evict_over_limits();
		stack->usable = update(stack, dirs);
		stack->valid_until = clock_deadline(PACK_CACHE_VALID_MS);
	}
	return stack->usable ? stack : NULL;
}

int pack_cache_list(const struct git_dirs *dirs, struct buf *names)
{
	const struct stack *stack = current_stack(dirs);

	if (!stack)
		return -EIO;
	for (size_t i = 0; i < stack->count; i++)
		for (size_t j = 0; j < ARRAY_LEN(pack_suffixes); j++)
			buf_printf(names, "%s%s%c", stack->layers[i].name, pack_suffixes[j], '\0');
	return 0;
}

int pack_cache_open(const struct git_dirs *dirs, const char *name)
{
	const struct stack *stack = current_stack(dirs);

	if (!stack)
		return -EIO;
	for (size_t i = 0; i < stack->count; i++) {
		const char *suffix = str_after(name, stack->layers[i].name);

		for (size_t j = 0; suffix && j < ARRAY_LEN(pack_suffixes); j++) {
			if (str_eq(suffix, pack_suffixes[j])) {
				AUTO_FREE char *path = layer_path(&stack->layers[i], suffix);
				int fd = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

				return fd < 0 ? -errno : fd;
			}
		}
	}
	return -ENOENT;
}
