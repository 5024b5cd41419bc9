/*
 * What git would consult in one folder of the host. Much of that lies outside any share: in the
 * folders above, in a worktree's main repository, and in the user's own settings.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/base/buf.h"

#define FACTS_DRIVERS_BYTES_MAX 1024

enum fact_file {
	FACT_GITIGNORE,
	FACT_GITATTRIBUTES,
	FACT_GLOBAL_EXCLUDES, /* this and those below only at the top of a working tree */
	FACT_INFO_EXCLUDE,
	FACT_GLOBAL_ATTRIBUTES,
	FACT_INFO_ATTRIBUTES,
	FACT_INDEX,
	FACT_SHARED_INDEX,
	FACT_FILE_COUNT,
};

struct facts {
	int files[FACT_FILE_COUNT]; /* descriptors, or -1 */
	dev_t device;               /* of the folder; set by facts_gather() alone */
	ino_t inode;
	bool is_git_dir;
	bool is_linked; /* a git folder that is only a linked worktree's */
	bool is_top;    /* of a working tree */
	bool folds_case;
	bool incomplete; /* rules may exist that could not be opened */

	bool assumes_all_unchanged;            /* core.ignoreStat, which marks every file so */
	bool any_driver;                       /* the filter drivers are not known, or do not fit */
	char drivers[FACTS_DRIVERS_BYTES_MAX]; /* their names, one on each line */

	/* If .git is a file, and git_place_find() believes it: where the objects are. Or "". */
	char common_dir[PATH_MAX];
};

/* clang-format off */
#define FACTS_INIT { .files = { [0 ... FACT_FILE_COUNT - 1] = -1 } }
/* clang-format on */

/* Finds them with the caller's own rights. At the top of a working tree it runs `git config`. */
void facts_gather(const char *dir, struct facts *out);

/* Finds those that need only the folder itself. is_top then means that it has a .git of any kind.
 */
void facts_gather_nearby(int dir_fd, struct facts *out);

/* Appends a file's content, from its start. Returns false if that fails or is over max_len. */
bool facts_read(int fd, size_t max_len, struct buf *out);

void facts_free(struct facts *facts);

/* openat() that fails at any symlink. Unless dir_fd is AT_FDCWD, path must stay beneath it. */
int open_without_symlinks(int dir_fd, const char *path, int flags);
