/*
 * The user's checkout. It is read with the user's own git, since only that is sure to understand
 * every repository format. This trusts the checkout's settings, yet runs no hook, fsmonitor or
 * signer, fetches nothing, and writes nothing.
 */
#pragma once

#include <stdbool.h>

#include "common/base/buf.h"
#include "common/base/err.h"
#include "common/base/strv.h"

struct checkout {
	/* Absolute, with symlinks resolved. */
	char *top;        /* the working tree */
	char *git_dir;    /* this worktree's own */
	char *common_dir; /* shared by all worktrees; it identifies the project */
};

/* Opens the checkout that contains dir, or says why vmrun cannot use it. */
int checkout_open(const char *dir, struct checkout *out, struct err *err);

/*
 * Returns false if the submodule at path is not checked out, or if a symlink leads to it. The
 * caller frees out even then.
 */
bool checkout_open_submodule(const struct checkout *checkout, const char *path,
			     struct checkout *out);

/*
 * Sets *commit, which the caller frees, to the id that rev names. A NULL rev means HEAD, and gives
 * a NULL id if there is no commit yet.
 */
int checkout_resolve(const struct checkout *checkout, const char *rev, char **commit,
		     struct err *err);

void checkout_free(struct checkout *checkout);

/* Whether a checkout is shallow, partial or sparse, and which filters it has. */
struct checkout_shape {
	struct buf shallow; /* the commits at which history is cut off, one on each line */
	bool partial;       /* objects may be missing */
	bool sparse;
	bool sparse_cone;
	struct buf sparse_patterns;
	char *lfs_storage;   /* the setting lfs.storage, or NULL */
	struct strv filters; /* the drivers that git's settings define */
};

int checkout_read_shape(const struct checkout *checkout, struct checkout_shape *out,
			struct err *err);
void checkout_shape_free(struct checkout_shape *shape);
