/* What a guest gets of the host's Nix store, in the form that `nix-store --load-db` reads. */
#pragma once

#include "common/base/buf.h"
#include "common/base/strv.h"

#define NIX_CLOSURE_PATHS_MAX 50000

/* Appends the host's records of the roots, and of all that they refer to. */
int nix_closure_dump(const char *nix_store_program, const struct strv *roots, struct buf *dump,
		     struct err *err);

struct nix_project {
	const char *top;    /* of the checkout */
	const char *locked; /* the hashes in its lock files */
};

/*
 * Copies the records of dump, which it cuts up, less their derivers. What Nix copied from the
 * checkout may be hidden or uncommitted. So whatever looks like such a copy is left out, with all
 * that refers to it, unless it is locked. root goes before each store path that is looked at.
 */
int nix_closure_filter(char *dump, const struct nix_project *project, const char *root,
		       struct buf *out, struct err *err);
