/* What a guest gets of the host's Nix store, in the form that `nix-store --load-db` reads. */
#pragma once

#include "common/base/buf.h"
#include "common/base/strv.h"

#define NIX_CLOSURE_PATHS_MAX 50000

/* Appends the host's records of the roots, and of all that they refer to. */
int nix_closure_dump(const char *nix_store_program, const struct strv *roots, struct buf *dump,
		     struct err *err);

/*
 * Copies the records of dump, which it cuts up, less their derivers. A source tree may be a copy of
 * the checkout, with files that are hidden or uncommitted. So it is left out, with all that refers
 * to it, unless the text of flake.lock has its hash. root goes before each path that is looked at.
 */
int nix_closure_filter(char *dump, const char *flake_lock, const char *root, struct buf *out,
		       struct err *err);
