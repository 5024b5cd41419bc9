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
 * Makes a commit whose parent is tip, or a root commit if tip is empty, and sets tip to its id. The
 * signing program may use the terminal.
 */
int author_commit(const struct author *author, const char *tree, const char *message,
		  char tip[OID_HEX_LEN + 1], struct err *err);

void author_free(struct author *author);
