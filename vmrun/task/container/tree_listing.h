/* Every file and folder of a commit, to tell whether those that a build read have changed. */
#pragma once

#include "common/digest/digest.h"
#include "common/os/git.h"

/* A zeroed struct is empty. */
struct tree_listing {
	struct strv entries; /* "MODE TYPE ID\tPATH" */
};

int tree_listing_read(const struct git *git, const char *commit, struct tree_listing *out,
		      struct err *err);

/* Adds the paths that match a glob, whose * stays within a folder. */
void tree_listing_match(const struct tree_listing *tree, const char *glob, struct strv *paths);

/*
 * Hashes the mode and content of each of inputs, and the names in each of listed, where the top
 * folder is ".". These paths come from a guest, so they are only compared, and never given to git.
 */
void tree_listing_hash(const struct tree_listing *tree, const struct strv *inputs,
		       const struct strv *listed, char hash[DIGEST_HEX_LEN + 1]);

void tree_listing_free(struct tree_listing *tree);
