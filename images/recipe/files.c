#include "images/recipe/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/recipe/arguments.h"

#define READ_CHUNK 16384

struct loader {
	const char *dir;
	struct strv *inputs;
	size_t bytes; /* so far, in the whole recipe */
	size_t members;

	struct recipe_file *file; /* the item being read */
	int permissions;          /* that it gives its regular files, or -1 */
};

/* The components of path, less any ".". Returns false if one is "..". */
static bool split_path(const char *path, struct strv *names)
{
	AUTO(strv_free) struct strv all = { 0 };

	strv_split(&all, path, strlen(path), '/');
	for (size_t i = 0; i < all.len; i++)
		if (!str_eq(all.items[i], "."))
			strv_push(names, all.items[i]);
	return !strv_contains(names, "..");
}

static int parse_destination(const char *text, struct buf *path, struct err *err)
{
	const char *in_home = str_after(text, "~/");
	AUTO(strv_free) struct strv names = { 0 };

	if ((!in_home && text[0] != '/') || !split_path(in_home ?: text, &names)) {
		err_set(err, "expected a full path in the image, with no '..'");
		return err_hint(err, "Start it with / or ~/.");
	}
	buf_puts(path, in_home ? GUEST_HOME : "");
	for (size_t i = 0; i < names.len; i++)
		buf_printf(path, "/%s", names.items[i]);
	if (names.len > RECIPE_FILES_DEPTH_MAX || path->len >= PATH_MAX)
		return err_set(err, "a path may have %d folders and %d bytes",
			       RECIPE_FILES_DEPTH_MAX, PATH_MAX - 1);
	return 0;
}

static int parse_permissions(const struct node *node, int *out, struct err *err)
{
	const char *text = NULL;

	*out = -1;
	if (node_text(node, &text, err) < 0)
		return -1;
	if (!text)
		return 0;
	text = str_after(text, "0o") ?: text;
	if (strlen(text) < 3 || text[strspn(text, "01234567")] || strtoul(text, NULL, 8) > 0777) {
		err_set(err, "expected permissions in octal, from 000 to 777");
		err_hint(err, "Write 644 or 755, say. Set any other bit with chmod, under 'run'.");
		return node_blame(node, err);
	}
	*out = (int)strtoul(text, NULL, 8);
	return 0;
}

static int parse_owner(const struct node *node, const char *path, char **out, struct err *err)
{
	const char *text = path_is_within(path, GUEST_HOME) ? GUEST_USER : "0";
	uint64_t id;

	if (node_text(node, &text, err) < 0)
		return -1;
	if (argument_check_owner(text, err) < 0)
		return node_blame(node, err);
	/* chown takes "NAME:" for the user's own group. A number may belong to no user. */
	if (strchr(text, ':'))
		*out = xstrdup(text);
	else
		*out = xasprintf("%s:%s", text, units_parse_u64(text, &id) ? text : "");
	return 0;
}

static int count_bytes(struct loader *loader, size_t len, struct err *err)
{
	loader->bytes += len;
	if (loader->bytes <= RECIPE_FILES_BYTES_MAX)
		return 0;
	err_set(err, "a recipe's files may hold %s in all",
		units_size(RECIPE_FILES_BYTES_MAX).text);
	return err_hint(err, "Download large ones under 'run', or share their folder.");
}

static int check_place(const char *path, struct err *err)
{
	static const char *const mounts[] = { "/dev", "/proc", "/run", "/shares", "/sys" };

	if (path_is_within(path, GUEST_REPO)) {
		err_set(err, GUEST_REPO " is kept for each task's clone");
		return err_hint(err, "Put the file elsewhere, or commit it.");
	}
	for (size_t i = 0; i < ARRAY_LEN(mounts); i++) {
		if (path_is_within(path, mounts[i])) {
			err_set(err, "%s is made anew at each boot", mounts[i]);
			return err_hint(err, "Put the file elsewhere.");
		}
	}
	return 0;
}

/* Takes ownership of content. */
static int add_member(struct loader *loader, const char *path, mode_t mode, struct buf *content,
		      struct err *err)
{
	struct recipe_file *file = loader->file;

	if (++loader->members > RECIPE_FILES_MEMBERS_MAX) {
		err_set(err, "a recipe may have %d files and folders", RECIPE_FILES_MEMBERS_MAX);
		return err_hint(err, "Copy an archive of them, and unpack it under 'run'.");
	}
	if (check_place(path, err) < 0)
		return -1;
	if (S_ISREG(mode) && loader->permissions >= 0)
		mode = S_IFREG | (mode_t)loader->permissions;
	file->members =
		xreallocarray(file->members, file->member_count + 1, sizeof(*file->members));
	file->members[file->member_count++] =
		(struct recipe_member){ .path = xstrdup(path), .mode = mode, .content = *content };
	*content = (struct buf){ 0 };
	return 0;
}

/* A file of the host's, held by an O_PATH descriptor so that it cannot be swapped for another. */
struct source {
	int fd;
	char *path;
	mode_t mode;
};

static void source_close(struct source *source)
{
	close_fd(&source->fd);
	free(take_ptr(&source->path));
}

/* name is one component. */
static int source_open(const struct source *parent, const char *name, struct source *out,
		       struct err *err)
{
	struct stat st;

	out->path = xasprintf("%s/%s", parent->path, name);
	out->fd = openat(parent->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (out->fd < 0 || fstat(out->fd, &st) < 0)
		return err_sys(err, "cannot read %s", out->path);
	out->mode = st.st_mode;
	return 0;
}

static int source_find(const char *dir, const char *text, struct source *out, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (!*text || text[0] == '/' || str_after(text, "~/") || !split_path(text, &names)) {
		err_set(err, "expected a path within the recipe's folder, with no '..'");
		return err_hint(err, "Copy the file into %s, or move the recipe.", dir);
	}
	*out = (struct source){ open(dir, O_PATH | O_CLOEXEC), xstrdup(dir), S_IFDIR };
	if (out->fd < 0)
		return err_sys(err, "cannot open %s", dir);
	for (size_t i = 0; i < names.len; i++) {
		AUTO(source_close) struct source parent = *out;

		if (source_open(&parent, names.items[i], out, err) < 0)
			return -1;
		if (S_ISLNK(out->mode)) {
			err_set(err, "%s is a symlink, which could lead to any file of yours",
				out->path);
			return err_hint(err, "Name the file itself, or put a copy in its place.");
		}
	}
	return 0;
}

/* A name for opening the very file that source holds. */
static struct short_text source_handle(const struct source *source)
{
	struct short_text handle;

	snprintf(handle.text, sizeof(handle.text), "/dev/fd/%d", source->fd);
	return handle;
}

static int load_regular(struct loader *loader, const struct source *source, const char *path,
			struct err *err)
{
	AUTO_FD int fd = open(source_handle(source).text, O_RDONLY | O_CLOEXEC);
	AUTO(buf_free) struct buf content = { 0 };
	char chunk[READ_CHUNK];
	ssize_t len = -1;

	while (fd >= 0 && (len = read(fd, chunk, sizeof(chunk))) > 0) {
		if (count_bytes(loader, (size_t)len, err) < 0)
			return -1;
		buf_append(&content, chunk, (size_t)len);
	}
	if (len < 0)
		return err_sys(err, "cannot read %s", source->path);
	strv_push(loader->inputs, source->path);
	/* As git does, so that the user's umask does not change the image. */
	return add_member(loader, path, S_IFREG | (source->mode & S_IXUSR ? 0755 : 0644), &content,
			  err);
}

static int load_symlink(struct loader *loader, const struct source *source, const char *path,
			struct err *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	char target[PATH_MAX];
	ssize_t len = readlinkat(source->fd, "", target, sizeof(target));

	if (len < 0)
		return err_sys(err, "cannot read %s", source->path);
	buf_append(&content, target, (size_t)len);
	return add_member(loader, path, S_IFLNK | 0777, &content, err);
}

static int load(struct loader *loader, const struct source *source, const char *path, int depth,
		struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (S_ISREG(source->mode))
		return load_regular(loader, source, path, err);
	if (S_ISLNK(source->mode))
		return load_symlink(loader, source, path, err);
	if (!S_ISDIR(source->mode))
		return err_set(err, "%s is not a file, a folder or a symlink", source->path);
	if (depth > RECIPE_FILES_DEPTH_MAX)
		return err_set(err, "more than %d folders lead to %s", RECIPE_FILES_DEPTH_MAX,
			       source->path);
	if (dir_list(source_handle(source).text, &names, err) < 0)
		return err_wrap(err, "%s", source->path);
	if (add_member(loader, path, S_IFDIR | 0755, &(struct buf){ 0 }, err) < 0)
		return -1;
	for (size_t i = 0; i < names.len; i++) {
		AUTO(source_close) struct source child = { .fd = -1 };
		AUTO_FREE char *child_path = xasprintf("%s/%s", path, names.items[i]);

		/* .git changes with every commit, and its settings can hold credentials. */
		if (str_eq(names.items[i], ".git"))
			continue;
		if (source_open(source, names.items[i], &child, err) < 0 ||
		    load(loader, &child, child_path, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

/* into: the path was written as a folder's, so a single file keeps its name there. */
static int load_source(struct loader *loader, const char *text, struct buf *path, bool into,
		       struct err *err)
{
	AUTO(source_close) struct source source = { .fd = -1 };

	if (source_find(loader->dir, text, &source, err) < 0)
		return -1;
	if (into && !S_ISDIR(source.mode))
		buf_puts(path, strrchr(source.path, '/'));
	loader->file->source = xstrdup(source.path);
	return load(loader, &source, buf_str(path), 0, err);
}

static int load_content(struct loader *loader, const char *text, const char *path, bool into,
			struct err *err)
{
	AUTO(buf_free) struct buf content = { 0 };

	if (into) {
		err_set(err, "the path %s/ is a folder's", path);
		return err_hint(err, "Add the file's name to it.");
	}
	buf_puts(&content, text);
	if (count_bytes(loader, content.len, err) < 0)
		return -1;
	return add_member(loader, path, S_IFREG | 0644, &content, err);
}

static int parse_item(struct loader *loader, const struct node *item, struct err *err)
{
	AUTO(buf_free) struct buf path = { 0 };
	const char *destination = NULL;
	const char *content = NULL;
	const char *source = NULL;
	bool into;

	if (node_check_map(item, ARGV("path", "content", "source", "mode", "owner"), err) < 0 ||
	    node_text(node_get(item, "path"), &destination, err) < 0 ||
	    node_text(node_get(item, "content"), &content, err) < 0 ||
	    node_text(node_get(item, "source"), &source, err) < 0 ||
	    parse_permissions(node_get(item, "mode"), &loader->permissions, err) < 0)
		return -1;
	if (!destination || !content == !source) {
		err_set(err, "each item needs a 'path', and either 'content' or 'source'");
		err_hint(err, "For an empty file, write content: \"\".");
		return node_blame(item, err);
	}
	if (parse_destination(destination, &path, err) < 0)
		return node_blame(node_get(item, "path"), err);
	if (parse_owner(node_get(item, "owner"), buf_str(&path), &loader->file->owner, err) < 0)
		return -1;
	into = str_ends_with(destination, "/") || str_ends_with(destination, "/.");
	if (source && load_source(loader, source, &path, into, err) < 0)
		return node_blame(node_get(item, "source"), err);
	if (content && load_content(loader, content, buf_str(&path), into, err) < 0)
		return node_blame(item, err);
	return 0;
}

int recipe_files_parse(const struct node *list, const char *dir, struct recipe *recipe,
		       struct err *err)
{
	struct loader loader = { .dir = dir, .inputs = &recipe->inputs };

	if (node_check_list(list, err) < 0)
		return -1;
	if (!list || list->len == 0)
		return 0;
	if (list->len > RECIPE_LIST_MAX) {
		err_set(err, "the list may have %d items", RECIPE_LIST_MAX);
		return node_blame(list, err);
	}
	recipe->files = xcalloc(list->len, sizeof(*recipe->files));
	for (size_t i = 0; i < list->len; i++) {
		loader.file = &recipe->files[recipe->file_count++];
		if (parse_item(&loader, &list->items[i], err) < 0)
			return -1;
	}
	return 0;
}

void recipe_member_free(struct recipe_member *member)
{
	free(member->path);
	buf_free(&member->content);
}

void recipe_files_free(struct recipe *recipe)
{
	for (size_t i = 0; i < recipe->file_count; i++) {
		struct recipe_file *file = &recipe->files[i];

		for (size_t j = 0; j < file->member_count; j++)
			recipe_member_free(&file->members[j]);
		free(file->members);
		free(file->owner);
		free(file->source);
	}
	free(take_ptr(&recipe->files));
	recipe->file_count = 0;
}
