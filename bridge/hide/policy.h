/* What a task's user, and vmrun itself, add to the hiding rules that every share has. */
#pragma once

#include <sys/types.h>

#include "bridge/hide/globs.h"
#include "bridge/hide/made_up_git.h"
#include "bridge/hide/rule_files.h"

/* A file or folder of vmrun's own, such as its state. No glob can unhide it. */
struct private_place {
	char *path; /* free of symlinks */
	dev_t device;
	ino_t inode; /* 0 if it did not exist */
};

/* A zeroed struct adds nothing. */
struct hide_policy {
	struct ignore_list hide;
	struct ignore_list unhide;
	struct strv glob_roots; /* the folders, shared or not, that globs to hide are relative to */
	struct private_place *privates;
	size_t private_count;
	const char *named_path; /* named by the user, so it shows even if git ignores it */

	/* For a process that cannot see the host. NULL: rule_files_open(), made_up_git_open(). */
	void (*open_rule_files)(const char *dir, struct rule_files *out);
	struct made_up_file (*open_made_up)(const struct made_up_request *request);
};

/* path need not exist yet. It is looked up now, so the caller must not be in a sandbox. */
void hide_policy_add_private(struct hide_policy *policy, const char *path);

/* Takes out each private place that is dir, or that dir lies in. */
void hide_policy_allow_dir(struct hide_policy *policy, const char *dir);

/* To and from the shares worker's arguments: hide=GLOB, unhide=GLOB, top=DIR and private=PATH. */
void hide_policy_to_args(const struct hide_policy *policy, struct strv *args);
int hide_policy_from_args(struct hide_policy *policy, const char *const *args, struct err *err);

/* Whether a file is a private place, by whatever path it was reached. */
bool hide_policy_is_private_file(const struct hide_policy *policy, dev_t device, ino_t inode);
/* Whether name in dir is a private place, or lies in one. */
bool hide_policy_is_private_path(const struct hide_policy *policy, const char *dir,
				 const char *name);

/* Whether name in dir is named_path, or a folder on the way to it. */
bool hide_policy_is_named(const struct hide_policy *policy, const char *dir, const char *name);

void hide_policy_free(struct hide_policy *policy);
