/*
 * The garbage-collector roots that the user made for a project. A symlink in the checkout may be an
 * agent's, and lead to any store path. So it counts only if Nix lists it and git does not.
 */
#pragma once

#include "vmrun/state/checkout/checkout.h"
#include "vmrun/task/settings/settings.h"

#define NIX_STATE_DIR "/nix/var/nix"
#define NIX_ROOTS_MAX 1024

/*
 * Appends the store paths of direnv's roots, and of those that the settings name, sorted. nix_dir
 * is NIX_STATE_DIR outside tests.
 */
int nix_roots_find(const struct checkout *checkout, const struct settings *settings,
		   const char *nix_dir, struct strv *paths, struct err *err);
