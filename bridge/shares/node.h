/*
 * The table of FUSE nodes: the files that the guest has looked up. A node is a name in a folder,
 * and the identity of the file found there. It needs no descriptor, and its id is never reused. No
 * I/O.
 */
#pragma once

#include <sys/queue.h>

#include "bridge/shares/attr.h"

#define NODES_MAX (1 << 19)
#define NODE_DEPTH_MAX 256

struct node {
	uint64_t id;
	struct node *parent; /* NULL for the root */
	const char *name;
	struct identity identity;
	unsigned depth;

	/* The node is freed when both of these are 0. */
	uint64_t lookups; /* the guest's references */
	unsigned holds;   /* ours: its children and handles */
	TAILQ_ENTRY(node) evict_link;

	uint64_t cached_version; /* the attr_version() of what the guest's page cache may hold */

	/* Kept by host_files.c. */
	uint64_t last_write;     /* its attr_last_write() when it was last found by its name */
	uint64_t key_free_write; /* the same when it was last found to hold no key, or 0 */

	/* Kept by handles.c. */
	unsigned handles;
	int fd;
	TAILQ_ENTRY(node) fd_link;
};

TAILQ_HEAD(node_list, node);

struct nodes {
	void *by_id; /* both are tsearch() trees */
	void *by_name;
	struct node_list evictable; /* unheld nodes other than folders, least recently used first */
	size_t count;
	size_t max;
	uint64_t last_id;
	struct node root;
};

void nodes_init(struct nodes *nodes, const struct identity *root, size_t max);

/* Drops every node but the root. None may have a descriptor. */
void nodes_clear(struct nodes *nodes);

/* Returns NULL if the id is stale, or never was one. */
struct node *nodes_find(struct nodes *nodes, uint64_t id);

/*
 * Counts one lookup of name in dir. If the name now leads to another file, that gets another node.
 * A full table evicts a node, which the guest looks up again when it finds it stale. Returns 0,
 * -ENFILE if none can be evicted, or -ENAMETOOLONG past NODE_DEPTH_MAX.
 */
int nodes_look_up(struct nodes *nodes, struct node *dir, const char *name,
		  const struct identity *identity, struct node **out);

void nodes_hold(struct nodes *nodes, struct node *node);

/* Each of these may free the node. */
void nodes_release(struct nodes *nodes, struct node *node);
void nodes_forget(struct nodes *nodes, struct node *node, uint64_t lookups);

static inline bool node_is_dir(const struct node *node)
{
	return S_ISDIR(node->identity.type);
}
