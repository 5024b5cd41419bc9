#include "bridge/shares/nix_store.h"

#include <fcntl.h>

#include "bridge/hide/rule_files.h"
#include "bridge/shares/host_files.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/wire/guest.h"

static const struct node *ancestor_at(const struct node *node, unsigned depth)
{
	while (node->depth > depth)
		node = node->parent;
	return node;
}

bool nix_store_holds(const struct node *node)
{
	return node->depth >= SHARE_DEPTH && node_is_dir(ancestor_at(node, SHARE_DEPTH)) &&
	       str_eq(ancestor_at(node, 1)->name, GUEST_FS_NIX);
}

static void read_closure(struct nix_store *store, int root)
{
	AUTO_FD int fd = open_without_symlinks(root, GUEST_FS_NIX_CLOSURE, O_RDONLY);
	AUTO(buf_free) struct buf text = { 0 };

	if (fd < 0 || !rule_files_read(fd, NIX_CLOSURE_BYTES_MAX, &text))
		return;
	for (char *rest = text.data; rest;) {
		const char *name = str_after(strsep(&rest, "\n"), NIX_STORE_DIR "/");

		if (name)
			strset_add(&store->names, name);
	}
}

bool nix_store_shows(struct nix_store *store, int root, const struct node *node)
{
	if (node->depth <= SHARE_DEPTH || !nix_store_holds(node))
		return true;
	if (store->names.len == 0)
		read_closure(store, root);
	return strset_has(&store->names, ancestor_at(node, SHARE_DEPTH + 1)->name);
}

void nix_store_free(struct nix_store *store)
{
	strset_free(&store->names);
}
