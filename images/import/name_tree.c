#include "images/import/name_tree.h"

#include <limits.h>
#include <search.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"
#include "images/import/limits.h"

#define WHITEOUT_PREFIX ".wh."
#define WHITEOUT_OPAQUE ".wh..wh..opq"
/* Leaves room for the folder that the appliance mounts the root on. */
#define PATH_LEN_MAX (PATH_MAX - 64)

struct node {
	char *name;
	struct node *parent; /* the root's is itself */
	void *children;      /* a tsearch() tree */
	char *symlink;
	size_t serial;
	unsigned layer; /* the last that added it, or anything below it */
	unsigned depth;
	unsigned path_len;
	bool is_folder;
};

struct tree {
	struct node root;
	unsigned layer;
	size_t nodes_made;
};

/* One path's resolution. */
struct search {
	struct tree *tree;
	bool creates; /* missing folders */
	int symlinks;
	struct err *err;
};

static int compare(const void *a, const void *b)
{
	return strcmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

static void node_free(void *item)
{
	struct node *node = item;

	tdestroy(node->children, node_free);
	free(node->name);
	free(node->symlink);
	free(node);
}

static struct node *find_child(struct node *dir, const char *name)
{
	const struct node key = { .name = (char *)name };
	struct node **found;

	if (str_eq(name, "."))
		return dir;
	if (str_eq(name, ".."))
		return dir->parent;
	found = tfind(&key, &dir->children, compare);
	return found ? *found : NULL;
}

static void touch(const struct tree *tree, struct node *node)
{
	for (; node->layer != tree->layer; node = node->parent)
		node->layer = tree->layer;
}

static struct node *add_child(struct tree *tree, struct node *dir, const char *name,
			      struct err *err)
{
	size_t path_len = dir->path_len + 1 + strlen(name);
	struct node *node;

	if (strlen(name) > NAME_MAX || path_len > PATH_LEN_MAX || dir->depth == IMPORT_DEPTH_MAX) {
		err_set(err, "the path is too long, or more than %d deep", IMPORT_DEPTH_MAX);
		return NULL;
	}
	if (++tree->nodes_made > IMPORT_ENTRIES_MAX) {
		err_set(err, "there are more than %d files", IMPORT_ENTRIES_MAX);
		return NULL;
	}
	node = xcalloc(1, sizeof(*node));
	*node = (struct node){
		.name = xstrdup(name),
		.parent = dir,
		.depth = dir->depth + 1,
		.path_len = path_len,
		.is_folder = true,
	};
	if (!tsearch(node, &dir->children, compare))
		abort();
	touch(tree, node);
	return node;
}

/* Follows every symlink, the last too. The error's code is ENOENT if the path leads nowhere. */
static struct node *resolve(struct search *search, struct node *at, const char *path, size_t len)
{
	AUTO(strv_free) struct strv names = { 0 };

	if (path[0] == '/')
		at = &search->tree->root;
	strv_split(&names, path, len, '/');
	for (size_t i = 0; at && i < names.len; i++) {
		struct node *next = at->is_folder ? find_child(at, names.items[i]) : NULL;

		if (next && next->symlink && ++search->symlinks > IMPORT_SYMLINKS_MAX) {
			err_set(search->err, "its path has a loop of symlinks");
			return NULL;
		}
		if (next && next->symlink)
			next = resolve(search, at, next->symlink, strlen(next->symlink));
		else if (!next && at->is_folder && search->creates)
			next = add_child(search->tree, at, names.items[i], search->err);
		else if (!next)
			err_format(search->err, ENOENT, "its path leads to no folder");
		at = next;
	}
	return at;
}

/* Returns the folder that holds path's last name, which the caller frees. */
static struct node *find_parent(struct search *search, const char *path, char **name)
{
	size_t end = strlen(path);
	size_t start;
	struct node *dir;

	while (end > 0 && path[end - 1] == '/')
		end--;
	for (start = end; start > 0 && path[start - 1] != '/';)
		start--;
	*name = end > 0 ? xstrndup(path + start, end - start) : xstrdup(".");
	if (str_eq(*name, "..") || str_after(path, "../") || strstr(path, "/../")) {
		err_set(search->err, "its path has '..' in it");
		return NULL;
	}
	dir = resolve(search, &search->tree->root, path, start);
	if (dir && !dir->is_folder) {
		err_format(search->err, ENOENT, "its path leads to no folder");
		return NULL;
	}
	return dir;
}

/* Makes entry stand for the file that it is a hard link to. */
static int follow_hardlink(struct tree *tree, struct tree_entry *entry, struct err *err)
{
	struct search search = { .tree = tree, .err = err };
	AUTO_FREE char *name = NULL;
	struct node *dir = find_parent(&search, entry->hardlink, &name);
	const struct node *twin = dir ? find_child(dir, name) : NULL;

	if (!twin || twin->is_folder)
		return err_set(err, "it is a hard link to '%.200s', which is no earlier file",
			       entry->hardlink);
	entry->serial = twin->serial;
	entry->symlink = twin->symlink;
	entry->is_folder = false;
	return 0;
}

int tree_add(struct tree *tree, const struct tree_entry *entry, struct err *err)
{
	struct search search = { .tree = tree, .creates = true, .err = err };
	struct tree_entry file = *entry;
	AUTO_FREE char *name = NULL;
	struct node *dir = find_parent(&search, file.path, &name);
	struct node *node;
	char *symlink;

	if (!dir || (file.hardlink && follow_hardlink(tree, &file, err) < 0))
		return -1;
	if (str_eq(name, ".") && !file.is_folder)
		return err_set(err, "it must be a folder");
	if (file.symlink && (!*file.symlink || strlen(file.symlink) >= PATH_MAX))
		return err_set(err, "the symlink's target is empty or too long");
	node = find_child(dir, name) ?: add_child(tree, dir, name, err);
	if (!node)
		return -1;
	/* Copied first: it may belong to a node that is about to go. */
	symlink = file.symlink ? xstrdup(file.symlink) : NULL;
	if (!file.is_folder)
		tdestroy(take_ptr(&node->children), node_free);
	free(node->symlink);
	node->symlink = symlink;
	node->serial = file.serial;
	node->is_folder = file.is_folder;
	touch(tree, node);
	return 0;
}

struct children {
	struct node **items;
	size_t len;
};

static void collect(const void *slot, VISIT when, void *context)
{
	struct children *list = context;

	if (when != postorder && when != leaf)
		return;
	if (list->items)
		list->items[list->len] = *(struct node *const *)slot;
	list->len++;
}

/* A sorted array that ends in NULL, which the caller frees. */
static struct node **list_children(const struct node *dir)
{
	struct children list = { 0 };

	twalk_r(dir->children, collect, &list);
	list = (struct children){ .items = xcalloc(list.len + 1, sizeof(void *)) };
	twalk_r(dir->children, collect, &list);
	return list.items;
}

static void prune(const struct tree *tree, struct node *node);

static void prune_children(const struct tree *tree, const struct node *dir)
{
	AUTO_FREE struct node **children = list_children(dir);

	for (struct node **child = children; *child; child++)
		prune(tree, *child);
}

/* A whiteout spares its own layer's files, even those that came before it. */
static void prune(const struct tree *tree, struct node *node)
{
	if (node->layer == tree->layer) {
		prune_children(tree, node);
		return;
	}
	tdelete(node, &node->parent->children, compare);
	node_free(node);
}

int tree_white_out(struct tree *tree, const char *path, struct err *err)
{
	struct search search = { .tree = tree, .err = err };
	AUTO_FREE char *name = NULL;
	const char *victim;
	struct node *node;

	if (!str_after(path, WHITEOUT_PREFIX) && !strstr(path, "/" WHITEOUT_PREFIX))
		return 0;
	node = find_parent(&search, path, &name);
	victim = str_after(name, WHITEOUT_PREFIX);
	if (!node)
		return err->code == ENOENT ? 1 : -1;
	if (str_eq(name, WHITEOUT_OPAQUE))
		prune_children(tree, node);
	else if (victim && (!*victim || str_eq(victim, ".") || str_eq(victim, "..")))
		return err_set(err, "the whiteout names no file");
	else if (victim && (node = find_child(node, victim)))
		prune(tree, node);
	return 1;
}

bool tree_has(struct tree *tree, const char *path)
{
	struct err ignored;
	struct search search = { .tree = tree, .err = &ignored };

	return resolve(&search, &tree->root, path, strlen(path)) != NULL;
}

static void walk(const struct node *node, const char *path, tree_visit_fn *visit, void *context)
{
	AUTO_FREE struct node **children = list_children(node);

	visit(path, node->serial, context);
	for (struct node **child = children; *child; child++) {
		AUTO_FREE char *below = xasprintf("%s/%s", path, (*child)->name);

		walk(*child, below, visit, context);
	}
}

void tree_walk(const struct tree *tree, tree_visit_fn *visit, void *context)
{
	walk(&tree->root, ".", visit, context);
}

struct tree *tree_new(void)
{
	struct tree *tree = xcalloc(1, sizeof(*tree));

	tree->root = (struct node){ .parent = &tree->root, .is_folder = true };
	return tree;
}

void tree_start_layer(struct tree *tree)
{
	tree->layer++;
}

void tree_free(struct tree *tree)
{
	if (tree)
		tdestroy(tree->root.children, node_free);
	free(tree);
}
