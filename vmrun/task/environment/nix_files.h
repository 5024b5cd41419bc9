/* What the host learns from a commit's Nix files, which it only searches as text. */
#pragma once

#include "vmrun/state/checkout/git.h"

#define NIX_NAMED_PATHS_MAX 1024 /* further ones are passed over */

/*
 * Appends the files that a *.nix names by a relative path, such as ./rust-toolchain.toml. Folders
 * do not count: they are mostly a package's source, which changes with every commit.
 */
void nix_files_list_inputs(const struct git *git, const char *commit, struct strv *inputs);

/* Appends the hash of each input of each flake.lock, in base 64. */
void nix_files_list_locked(const struct git *git, const char *commit, struct buf *hashes);
