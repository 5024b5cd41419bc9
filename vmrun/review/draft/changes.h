/* The files in which two trees differ. Git attributes, filters and settings are ignored. */
#pragma once

#include <stdbool.h>

#include "common/base/cursor.h"
#include "vmrun/state/project/libgit.h"

/* Only folders that differ count. A tree that is repeated counts once for each of its paths. */
#define CHANGES_FILES_MAX 200000
#define CHANGES_FOLDERS_MAX 200000
#define CHANGES_TREE_BYTES_MAX (128 << 20)
#define CHANGES_PATH_MAX 4096
#define CHANGES_PATH_BYTES_MAX (64 << 20)

#define CONTENT_BYTES_MAX (16 << 20)

struct side {
	char *path; /* NULL if the file is not on this side */
	git_oid id;
	uint32_t mode; /* a GIT_FILEMODE_ value other than TREE */
};

/* With two different paths, a rename. */
struct change {
	struct side old;
	struct side new;
};

struct change_list {
	struct change *items; /* sorted by change_path() */
	size_t len;
};

/* A zero id is the empty tree. Huge or deeply repeated trees are refused quickly. */
int changes_between(git_repository *repo, const git_oid *old_tree, const git_oid *new_tree,
		    struct change_list *out, struct err *err);
/* Like changes_between(), but a rename stays a deletion and an addition. */
int changes_by_path(git_repository *repo, const git_oid *old_tree, const git_oid *new_tree,
		    struct change_list *out, struct err *err);

/* Takes over the change's paths. */
void change_list_push(struct change_list *list, struct change change);
void change_list_sort(struct change_list *list);
void change_list_free(struct change_list *list);

static inline const char *change_path(const struct change *change)
{
	return change->new.path ? change->new.path : change->old.path;
}

bool change_is_rename(const struct change *change);
/* Whether it puts a file at a path that it did not have: an addition or a rename. */
bool change_is_new_path(const struct change *change);
/* Whether the type changes between regular file, symlink and submodule. */
bool change_is_retyped(const struct change *change);
/* Whether nothing changes but the name or the executable bit. */
bool change_keeps_content(const struct change *change);

/* Whether both are absent, or have the same content and mode. */
bool side_equal(const struct side *a, const struct side *b);

enum content_kind {
	CONTENT_NONE, /* no file on this side, or a submodule */
	CONTENT_TEXT, /* a symlink's target too; it may hold a stray NUL */
	CONTENT_BINARY,
	CONTENT_TOO_LARGE, /* over CONTENT_BYTES_MAX; it is not loaded */
	CONTENT_MISSING,   /* a partial clone has not downloaded it */
};

struct content {
	enum content_kind kind;
	uint64_t size;
	struct cursor bytes; /* of text and binaries; empty otherwise */
	git_blob *blob;
};

int content_load(git_repository *repo, const struct side *side, struct content *out,
		 struct err *err);
/* Reads only the size. Any file that exists comes back as CONTENT_TOO_LARGE. */
int content_measure(git_repository *repo, const struct side *side, struct content *out,
		    struct err *err);
void content_free(struct content *content);
