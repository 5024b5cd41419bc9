/*
 * The private repository in which saves are made, and the way that saving runs git. It borrows the
 * objects of the agent's repositories and receives every object and index that saving writes, so
 * that theirs never change. All of it is a cache: losing it costs only time.
 */
#pragma once

#include "images/guest/clone/git.h"
#include "images/guest/save/repo.h"

struct save_repo {
	const struct user *user;
	const char *dir;
	const char *scratch_dir;
	struct buf borrowed; /* the value of GIT_ALTERNATE_OBJECT_DIRECTORIES */
	struct strv shallow; /* the commits at which the clone's history is cut off */
};

/* Creates whatever is missing. The caller holds a lock that covers both folders. */
int save_repo_prepare(const struct save_repo *save_repo, struct err *err);
void save_repo_borrow(struct save_repo *save_repo, const char *git_dir);
void save_repo_free(struct save_repo *save_repo);

/* The path of the index that caches the ids of repo's untracked files. The caller frees it. */
char *save_repo_cache_path(const struct save_repo *save_repo, const struct repo *repo);

/* Drops those indexes; or the whole repository, if `git fsck` finds it damaged. */
void save_repo_repair(const struct save_repo *save_repo);

/* How to run git. New objects always go to save_repo. The other fields are optional. */
struct save_git {
	const struct save_repo *save_repo;
	const struct repo *repo; /* the agent's, whose settings, refs and files git sees */
	const char *index;
	const struct buf *input;
	const int *streams;    /* as in struct capture */
	bool may_find_nothing; /* exit status 1 is no failure */
	bool skips_broken_refs;
	bool *warned; /* set to whether git wrote to its standard error */
};

/* Appends git's output to out, unless that is NULL. */
int save_git_run(const struct save_git *git, const char *const *args, struct buf *out,
		 struct err *err);
/* The same, with the output split at each separator. */
int save_git_list(const struct save_git *git, const char *const *args, char separator,
		  struct strv *out, struct err *err);
/* The same, for a command that prints one object id. */
int save_git_oid(const struct save_git *git, const char *const *args, struct oid *out,
		 struct err *err);

/* Fills repo->overrides, so that no hook runs. With filters_too, only vmrun's LFS filter does. */
int save_repo_disable_hooks(const struct save_repo *save_repo, struct repo *repo, bool filters_too,
			    struct err *err);

struct commit {
	struct oid tree;
	const char *parents; /* a "parent ID" line for each */
	long long time_s;
	const char *message;
	struct buf text; /* of a commit that was read; the two strings point into it */
};

int save_repo_read_commit(const struct save_repo *save_repo, const char *oid, struct commit *out,
			  struct err *err);
/* Its author is vmrun, so the same fields always give the same id. */
int save_repo_write_commit(const struct save_repo *save_repo, const struct commit *commit,
			   struct oid *out, struct err *err);
void commit_free(struct commit *commit);
