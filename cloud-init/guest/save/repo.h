/* Finds the parts of a repository, and reads its small files, without starting git. */
#pragma once

#include "cloud-init/guest/save/tips.h"
#include "common/base/strv.h"

#define REPO_FILE_MAX (64 << 20)

struct repo {
	char *top; /* of the working tree */
	char *git_dir;
	char *common_dir;     /* differs from git_dir in a linked worktree */
	struct strv settings; /* names and values, in turn, that override its own */
};

/* False unless top has a .git that git would accept. Either way, call repo_free(). */
bool repo_open(const char *top, struct repo *out);

/* Appends the lines of dir/name. A file that cannot be read has none. */
void repo_read_lines(const char *dir, const char *name, struct strv *lines);
/* Its first line, or "". The caller frees it. */
char *repo_read_line(const char *dir, const char *name);
/* Appends the ids that a ref has had, newest first. */
void repo_read_log(const char *dir, const char *ref, struct strv *oids);

bool repo_has(const char *dir, const char *name);

void repo_free(struct repo *repo);
