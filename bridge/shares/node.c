#include "bridge/shares/node.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/alloc.h"

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_ids(const void *left, const void *right)
{
	const struct node *a = left;
	const struct node *b = right;

	return compare_numbers(a->id, b->id);
}

static int compare_names(const void *left, const void *right)
{
	const struct node *a = left;
	const struct node *b = right;

	return compare_numbers(a->parent->id, b->parent->id) ?: strcmp(a->name, b->name);
}

static struct node *find(const struct node *key, void *const *tree, comparison_fn_t compare)
{
	struct node **found = tfind(key, tree, compare);

	return found ? *found : NULL;
}

/* Never a folder: the guest cannot look a process's working folder up again by name. */
static bool is_evictable(const struct node *node)
{
	return node->holds == 0 && !node_is_dir(node);
}

static void touch(struct nodes *nodes, struct node *node)
{
	if (!is_evictable(node))
		return;
	TAILQ_REMOVE(&nodes->evictable, node, evict_link);
	TAILQ_INSERT_TAIL(&nodes->evictable, node, evict_link);
}

void nodes_init(struct nodes *nodes, const struct identity *root, size_t max)
{
	*nodes = (struct nodes){
		.max = max,
		.last_id = FUSE_ROOT_ID,
		.root = { .id = FUSE_ROOT_ID, .name = "", .identity = *root, .fd = -1 },
	};
	TAILQ_INIT(&nodes->evictable);
}

static void free_nothing(void *node)
{
	(void)node;
}

void nodes_clear(struct nodes *nodes)
{
	struct nodes old = *nodes;

	tdestroy(old.by_name, free_nothing);
	tdestroy(old.by_id, free);
	nodes_init(nodes, &old.root.identity, old.max);
	nodes->last_id = old.last_id;
}

struct node *nodes_find(struct nodes *nodes, uint64_t id)
{
	struct node *node;

	if (id == FUSE_ROOT_ID)
		return &nodes->root;
	node = find(&(struct node){ .id = id }, &nodes->by_id, compare_ids);
	if (node)
		touch(nodes, node);
	return node;
}

static void drop_if_unused(struct nodes *nodes, struct node *node)
{
	struct node *parent = node->parent;

	if (!parent || node->lookups > 0 || node->holds > 0)
		return;
	if (is_evictable(node))
		TAILQ_REMOVE(&nodes->evictable, node, evict_link);
	/* Its name may have passed to a newer node. */
	if (find(node, &nodes->by_name, compare_names) == node)
		tdelete(node, &nodes->by_name, compare_names);
	tdelete(node, &nodes->by_id, compare_ids);
	nodes->count--;
	free(node);
	nodes_release(nodes, parent);
}

void nodes_hold(struct nodes *nodes, struct node *node)
{
	if (is_evictable(node))
		TAILQ_REMOVE(&nodes->evictable, node, evict_link);
	node->holds++;
}

void nodes_release(struct nodes *nodes, struct node *node)
{
	node->holds--;
	if (is_evictable(node))
		TAILQ_INSERT_TAIL(&nodes->evictable, node, evict_link);
	drop_if_unused(nodes, node);
}

void nodes_forget(struct nodes *nodes, struct node *node, uint64_t lookups)
{
	node->lookups -= MIN(lookups, node->lookups);
	drop_if_unused(nodes, node);
}

static struct node *add(struct nodes *nodes, struct node *dir, const char *name,
			const struct identity *identity)
{
	size_t name_size = strlen(name) + 1;
	struct node *node = xcalloc(1, sizeof(*node) + name_size);

	*node = (struct node){
		.id = ++nodes->last_id,
		.parent = dir,
		.name = memcpy(node + 1, name, name_size),
		.identity = *identity,
		.depth = dir->depth + 1,
		.lookups = 1,
		.fd = -1,
	};
	tdelete(node, &nodes->by_name, compare_names);
	if (!tsearch(node, &nodes->by_name, compare_names) ||
	    !tsearch(node, &nodes->by_id, compare_ids))
		abort(); /* out of memory, as in xcalloc() */
	if (is_evictable(node))
		TAILQ_INSERT_TAIL(&nodes->evictable, node, evict_link);
	nodes_hold(nodes, dir);
	nodes->count++;
	return node;
}

int nodes_look_up(struct nodes *nodes, struct node *dir, const char *name,
		  const struct identity *identity, struct node **out)
{
	struct node key = { .parent = dir, .name = name };
	struct node *known = find(&key, &nodes->by_name, compare_names);

	if (known && identity_equal(&known->identity, identity)) {
		known->lookups++;
		touch(nodes, known);
		*out = known;
		return 0;
	}
	if (dir->depth >= NODE_DEPTH_MAX)
		return -ENAMETOOLONG;
	if (nodes->count >= nodes->max && TAILQ_EMPTY(&nodes->evictable))
		return -ENFILE;
	/* Added first, since the node that goes may be all that holds dir. */
	*out = add(nodes, dir, name, identity);
	if (nodes->count > nodes->max)
		nodes_forget(nodes, TAILQ_FIRST(&nodes->evictable), UINT64_MAX);
	return 0;
}
