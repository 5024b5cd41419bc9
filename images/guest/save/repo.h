/* Finds the parts of a repository, and reads its small files, without starting git. */
#pragma once

#include "common/base/strv.h"
#include "images/guest/save/ref_list.h"

#define REPO_FILE_MAX (64 << 20)

struct repo {
	char *top; /* of the working tree */
	char *git_dir;
	char *common_dir;     /* differs from git_dir in a linked worktree */
	bool is_bare;         /* then top is git_dir */
	struct strv settings; /* names and values, in turn, that override its own */
};

struct remotes {
	struct strv local; /* the names of those that are folders of the VM's own */
	bool has_host;
	bool has_network;
};

/* False unless top has a .git that git would accept. Either way, call repo_free(). */
bool repo_open(const char *top, struct repo *out);
bool repo_open_bare(const char *dir, struct repo *out);
/* After repo_open() has failed: whether its .git is damaged or dangles, or is just a name. */
bool repo_was_one(const struct repo *repo);
/* Likewise, whether it was a linked worktree. */
bool repo_was_worktree(const struct repo *repo);

/* Only git can read the refs and logs of such a repository. */
bool repo_uses_reftable(const struct repo *repo);
bool repo_uses_sha256(const struct repo *repo);

/* Reads its settings as git writes them. A remote that is not understood is none of the three. */
void repo_read_remotes(const struct repo *repo, struct remotes *out);
/* Whether ref tracks a remote, and one that does not go with the VM. */
bool remotes_outlast_vm(const struct remotes *remotes, const char *ref);
void remotes_free(struct remotes *remotes);

/* Appends the lines of dir/name. A file that cannot be read has none. */
void repo_read_lines(const char *dir, const char *name, struct strv *lines);
/* Its first line, or "". The caller frees it. */
char *repo_read_line(const char *dir, const char *name);
/* Appends the ids that a ref has had, newest first. */
void repo_read_log(const char *dir, const char *ref, struct strv *oids);

bool repo_has(const char *dir, const char *name);

void repo_free(struct repo *repo);
