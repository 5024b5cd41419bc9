/*
 * The private repository in which saves are made. It borrows the objects of the agent's
 * repositories and takes every object and index that saving writes, so that theirs never change.
 * All of it is a cache: losing it costs only time.
 */
#pragma once

#include "images/guest/clone/git.h"
#include "images/guest/save/repo.h"

struct vault {
	const struct user *user;
	const char *dir;
	const char *scratch_dir;
	struct buf borrowed; /* object folders, as git reads a list of them */
	struct strv shallow; /* the commits at which the clone's history is cut off */
};

/* Makes whatever is missing. The caller holds a lock that covers both folders. */
int vault_prepare(const struct vault *vault, struct err *err);
void vault_borrow(struct vault *vault, const char *git_dir);
void vault_free(struct vault *vault);

/* Where to keep the index that spares hashing repo's untracked files again. The caller frees it. */
char *vault_cache_path(const struct vault *vault, const struct repo *repo);
/* Drops those indexes, and objects that a crash left empty. */
void vault_distrust(const struct vault *vault);

struct vault_call {
	const struct repo *repo; /* whose settings, refs and files git sees; NULL for none */
	const char *index;
	const struct buf *input;
	bool may_find_nothing; /* status 1 is no failure */
	bool skips_broken_refs;
	struct capture io;
};

/* Runs git. call->io.out is replaced by what it printed. */
int vault_git(const struct vault *vault, struct vault_call *call, const char *const *args,
	      struct err *err);
/* The same, and appends the pieces of that output. */
int vault_git_list(const struct vault *vault, struct vault_call *call, const char *const *args,
		   char separator, struct strv *out, struct err *err);
void vault_call_free(struct vault_call *call);

/* Adds to repo's settings what switches off its hooks, and if asked every filter but our own. */
int vault_disarm(const struct vault *vault, struct repo *repo, bool filters, struct err *err);

/* Writes a pack of what the lines of revs select to fd. */
int vault_pack(const struct vault *vault, const struct buf *revs, int fd, struct err *err);

struct commit {
	struct oid tree;
	long long time_s;
	char *message;
};

int vault_read_commit(const struct vault *vault, const char *oid, struct commit *out,
		      struct err *err);
void commit_free(struct commit *commit);

/* parents holds "parent ID" lines. The same arguments always give the same commit. */
int vault_commit(const struct vault *vault, const char *tree, const char *parents, long long time_s,
		 const char *message, struct oid *out, struct err *err);
