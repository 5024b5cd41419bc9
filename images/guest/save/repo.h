/* Finds the parts of a repository, and reads its small files, without starting git. */
#pragma once

#include "common/base/strv.h"
#include "images/guest/save/ref_list.h"

#define REPO_FILE_MAX (64 << 20)

struct repo {
	char *top; /* of the working tree */
	char *git_dir;
	char *common_dir;      /* differs from git_dir in a linked worktree */
	bool is_bare;          /* then top is git_dir */
	struct strv overrides; /* of its settings: a name, then its value, and so on */
};

struct remotes {
	struct strv local; /* the names of the remotes that are folders in the VM */
	bool has_host;
	bool has_network;
};

struct reflog_entry {
	struct oid old;
	struct oid new;
	bool is_commit; /* `git commit` made new */
	bool is_child;  /* new was made on top of old */
};

/* False unless top has a .git that git would accept. Either way, call repo_free(). */
bool repo_open(const char *top, struct repo *out);
bool repo_open_bare(const char *dir, struct repo *out);
/* After repo_open() has failed: whether top was a repository, or only has something called .git. */
bool repo_is_damaged(const struct repo *repo);
/* After repo_open() has failed: whether top was a linked worktree. */
bool repo_was_worktree(const struct repo *repo);
void repo_free(struct repo *repo);

/* Only git can read the refs and reflogs of such a repository. */
bool repo_uses_reftable(const struct repo *repo);
bool repo_uses_sha256(const struct repo *repo);

/* Understands settings only in the form that git writes, and ignores any other remote. */
void repo_read_remotes(const struct repo *repo, struct remotes *out);
/* Whether ref is a branch of a remote that will still exist when the VM has gone. */
bool remotes_outlast_vm(const struct remotes *remotes, const char *ref);
void remotes_free(struct remotes *remotes);

/* Each of these takes the small file dir/name. One that cannot be read counts as missing. */
bool repo_has(const char *dir, const char *name);
char *repo_read_file(const char *dir, const char *name); /* NULL if missing; the caller frees it */
void repo_read_lines(const char *dir, const char *name, struct strv *lines);
char *repo_read_line(const char *dir, const char *name); /* the first, or ""; the caller frees it */
/* Replaces the file. It is removed if text is NULL or cannot be written. */
void repo_write_file(const char *dir, const char *name, const char *text);

struct reflog_entry reflog_parse(const char *line);
/* Appends the ids that a ref has had, newest first. */
void repo_read_reflog(const char *dir, const char *ref, struct strv *oids);
