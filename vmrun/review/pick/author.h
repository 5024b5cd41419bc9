/* Commits as the user: with their git, their name, and their signature if their settings ask. */
#pragma once

#include "vmrun/state/checkout/git.h"
#include "vmrun/state/project/refs.h"

struct author {
	struct git git;
	bool signs;
};

/* Fails if git knows no name and address. The caller frees out even then. */
int author_open(const struct checkout *checkout, struct author *out, struct err *err);

/*
 * Makes a commit on the one in tip, or on none if that is empty, and puts its id there. A signer
 * may use the terminal.
 */
int author_commit(const struct author *author, const char *tree, const char *message,
		  char tip[OID_HEX_LEN + 1], struct err *err);

void author_free(struct author *author);
