/*
 * The host's Nix store, ROOT/nix/store. The guest sees only the store paths that ROOT/nix/closure
 * names at the start of a line, and those whole.
 */
#pragma once

#include "bridge/shares/node.h"
#include "common/base/strset.h"

/* In place of ATTR_VALID_S: a store path never changes, and programs search many of them. */
#define NIX_STORE_VALID_S 3600

/* A zeroed struct is ready. */
struct nix_store {
	struct strset names; /* of the closure's paths, once the guest has asked for one */
};

/* Whether node is ROOT/nix/store, or in it. */
bool nix_store_holds(const struct node *node);

/* For any node. Only what is, or is in, a store path outside the closure gives false. */
bool nix_store_shows(struct nix_store *store, int root, const struct node *node);

void nix_store_free(struct nix_store *store);
