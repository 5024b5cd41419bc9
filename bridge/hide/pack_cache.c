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

/* What failed is tried again after this many times as long as it took, or once the refs change. */
#define RETRY_FACTOR 10

/* A layer's files are NUMBER.tips, and these two, which the guest sees as NAME.pack and so on. */
static const char *const pack_suffixes[] = { ".pack", ".idx" };
#define TIPS_SUFFIX ".tips"

struct layer {
	uint64_t number;
	char *name;
	uint64_t bytes;
};

struct stack {
	char *git_dir;
	struct layer layers[PACKS_LAYERS_MAX];
	size_t count;

	/* Of the last attempt to bring it up to date. */
	uint64_t tips_hash;
	uint64_t extent_hash;
	int64_t retry_at; /* 0 if it worked */

	bool usable;
	int64_t believed_until;
	TAILQ_ENTRY(stack) link;
};

/* All that decides which objects a repository is to show. */
struct history {
	struct buf tips;
	struct buf shallow;
	char *objects;
	uint64_t extent_hash; /* changes when a shallow or partial clone gains more of its past */
};

static char *folder;
static uint64_t last_number;
/* The one that was last asked for comes first. */
static TAILQ_HEAD(stack_list, stack) stacks = TAILQ_HEAD_INITIALIZER(stacks);

static char *layer_path(const struct layer *layer, const char *suffix)
{
	return xasprintf("%s/%" PRIu64 "%s", folder, layer->number, suffix);
}

/* Emptied first, or a guest that holds it open would keep its content and its space. */
static void remove_file(const struct layer *layer, const char *suffix)
{
	AUTO_FREE char *path = layer_path(layer, suffix);
	AUTO_FD int fd = open(path, O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0)
		unlink(path);
}

static void keep_layers(struct stack *stack, size_t count)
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

static void forget_from(struct stack *stack)
{
	while (stack) {
		struct stack *next = TAILQ_NEXT(stack, link);

		TAILQ_REMOVE(&stacks, stack, link);
		keep_layers(stack, 0);
		free(stack->git_dir);
		free(stack);
		stack = next;
	}
}

/* Holds all but the first to the limits. */
static void make_room(void)
{
	struct stack *stack = TAILQ_FIRST(&stacks);
	uint64_t bytes = 0;
	size_t count = 1;

	while ((stack = TAILQ_NEXT(stack, link))) {
		bytes += stack_bytes(stack);
		if (bytes > PACKS_BYTES_MAX || ++count > PACKS_REPOSITORIES_MAX)
			break;
	}
	forget_from(stack);
}

void packs_start(const char *dir)
{
	forget_from(TAILQ_FIRST(&stacks));
	last_number = 0;
	free(folder);
	folder = xstrdup(dir);
	packer_find_git();
}

static int read_top_tips(const struct stack *stack, struct buf *out, struct err *err)
{
	AUTO_FREE char *path =
		stack->count > 0 ? layer_path(&stack->layers[stack->count - 1], TIPS_SUFFIX) : NULL;

	return path ? file_read(path, 2 * (size_t)GIT_ASK_BYTES_MAX, out, err) : 0;
}

static bool reach_top_layer(const char *tips, const struct stack *stack, struct packer *packer)
{
	AUTO(buf_free) struct buf old = { 0 };
	struct err ignored;

	return read_top_tips(stack, &old, &ignored) == 0 &&
	       packer_reaches(packer, tips, buf_str(&old));
}

/* The task's disk and pushes need the same file system. */
static uint64_t room_for(const struct stack *stack)
{
	struct statvfs fs;

	if (statvfs(folder, &fs) < 0)
		return 0;
	return MIN(PACKS_BYTES_MAX - MIN(stack_bytes(stack), PACKS_BYTES_MAX),
		   (uint64_t)fs.f_bavail * fs.f_frsize / 2);
}

static int take_files(struct layer *layer, const struct packer *packer, const char *tips,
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
	if (take_files(layer, packer, tips, err) == 0)
		return 0;
	keep_layers(stack, stack->count - 1);
	return -1;
}

static int restack(struct stack *stack, const struct history *history, struct err *err)
{
	const char *tips = buf_str(&history->tips);
	AUTO_FREE char *dir = xasprintf("%s/work", folder);
	AUTO(packer_close)
	struct packer packer = { .dir = dir,
				 .objects = history->objects,
				 .file_bytes_max = room_for(stack) };
	AUTO(buf_free) struct buf settled = { 0 };

	if (history->extent_hash != stack->extent_hash)
		keep_layers(stack, 0);
	/* The two lowest have most of the bytes. */
	if (stack->count == PACKS_LAYERS_MAX)
		keep_layers(stack, 2);
	if (packer_open(&packer, tips, buf_str(&history->shallow), err) < 0)
		return -1;
	while (stack->count > 0 && !reach_top_layer(tips, stack, &packer))
		keep_layers(stack, stack->count - 1);
	if (stack->count == 0)
		packer_find_ancestor(&packer, tips, PACKS_SETTLED_COMMITS, &settled);
	if (settled.len > 0 && add_layer(stack, &packer, settled.data, err) < 0)
		return -1;
	return add_layer(stack, &packer, tips, err);
}

static void history_free(struct history *history)
{
	buf_free(&history->tips);
	buf_free(&history->shallow);
	free(history->objects);
}

static bool read_history(const struct git_place *place, struct history *out)
{
	AUTO_FD int objects = git_place_open(place->common, "objects");
	AUTO_FREE char *pack_dir = xasprintf("%s/objects/pack", place->common);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (objects < 0 || !user_refs_write_tips(place, &out->tips) ||
	    !git_place_read_text(place->common, "shallow", GIT_ASK_BYTES_MAX, &out->shallow))
		return false;
	out->objects = xasprintf("%s/objects", place->common);
	out->extent_hash = text_hash(TEXT_HASH_START, buf_str(&out->shallow));
	dir_list(pack_dir, &names, &ignored);
	for (size_t i = 0; i < names.len; i++)
		if (str_ends_with(names.items[i], ".promisor"))
			out->extent_hash = text_hash(out->extent_hash, names.items[i]);
	return true;
}

/* Returns whether the layers now hold just what the refs reach. */
static bool update(struct stack *stack, const struct git_place *place)
{
	AUTO(history_free) struct history history = { 0 };
	int64_t start = clock_now_ms();
	uint64_t tips_hash;
	struct err err;
	bool is_same;

	if (!read_history(place, &history))
		return false;
	tips_hash = text_hash(TEXT_HASH_START, buf_str(&history.tips));
	is_same = tips_hash == stack->tips_hash && history.extent_hash == stack->extent_hash;
	if (is_same && (stack->retry_at == 0 || start < stack->retry_at))
		return stack->retry_at == 0;
	stack->retry_at = 0;
	if (restack(stack, &history, &err) < 0) {
		stack->retry_at = clock_now_ms() + RETRY_FACTOR * (clock_now_ms() - start);
		if (!is_same)
			say("cannot show the history of %s: %s", place->common, err.text);
	}
	stack->tips_hash = tips_hash;
	stack->extent_hash = history.extent_hash;
	return stack->retry_at == 0;
}

static struct stack *find(const struct git_place *place)
{
	struct stack *stack;

	TAILQ_FOREACH(stack, &stacks, link)
		if (str_eq(stack->git_dir, place->common))
			break;
	return stack;
}

void packs_doubt(const struct git_place *place)
{
	struct stack *stack = find(place);

	if (stack)
		stack->believed_until = 0;
}

/* Returns NULL if no object of that repository is to show. */
static const struct stack *recall(const struct git_place *place)
{
	struct stack *stack = find(place);

	if (!folder)
		return NULL;
	if (stack) {
		TAILQ_REMOVE(&stacks, stack, link);
	} else {
		stack = xcalloc(1, sizeof(*stack));
		stack->git_dir = xstrdup(place->common);
	}
	TAILQ_INSERT_HEAD(&stacks, stack, link);
	if (clock_now_ms() >= stack->believed_until) {
		make_room();
		stack->usable = update(stack, place);
		stack->believed_until = clock_deadline(PACKS_MEMORY_MS);
	}
	return stack->usable ? stack : NULL;
}

int packs_list(const struct git_place *place, struct buf *names)
{
	const struct stack *stack = recall(place);

	if (!stack)
		return -EIO;
	for (size_t i = 0; i < stack->count; i++)
		for (size_t j = 0; j < ARRAY_LEN(pack_suffixes); j++)
			buf_printf(names, "%s%s%c", stack->layers[i].name, pack_suffixes[j], '\0');
	return 0;
}

int packs_open(const struct git_place *place, const char *name)
{
	const struct stack *stack = recall(place);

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
