/*
 * How the host runs git: on the user's checkout, with the user's settings, or on a repository of
 * ours, with none. Beyond the defaults of common/os/git.h, it runs no hook that a setting defines
 * and no signer, follows no replacement or graft, and syncs all that it writes.
 */
#pragma once

#include "common/os/git.h"
#include "vmrun/state/checkout/checkout.h"

/* The user's git, left to find the repository around dir. */
void git_around(const char *dir, struct git *out);
void git_for_checkout(const struct checkout *checkout, struct git *out);
void git_for_store(const char *git_dir, struct git *out);
