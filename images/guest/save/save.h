/*
 * Saves the agent's work to the host, without disturbing the agent. A save has two stages:
 *
 *   work_list.h  finds the work, and turns whatever is uncommitted into commits
 *   push.h       makes the host's refs match that list
 *
 * The caller runs as the clone's user, ignores SIGPIPE, and holds a lock against other saves.
 */
#pragma once

#include "images/guest/clone/remote_helper.h"
#include "images/guest/save/work_list.h"

#define SAVE_REPO_SLACK_BYTES (256 << 20) /* of old saves that may stay on the guest's disk */

struct saver {
	const struct user *user;
	struct work_scope scope;
	const char *save_repo_dir; /* on disk; created when needed */
	const char *run_dir;       /* in memory, so empty after a boot; it must exist */
	dial_fn *dial;
	void (*flush)(void);        /* optional: syncs the disk that the clone is on */
	bool (*is_untouched)(void); /* optional: whether nothing was written since the clone */
};

struct save_result {
	struct oid latest; /* empty if there is no commit and no file */
	char *left_behind; /* as in struct work_list */
};

void save_result_free(struct save_result *result);

/* Notes that the host has all of a new clone, so that saving it needs no push. head may be NULL. */
void save_note_new_clone(const struct saver *saver, const char *head);

/* Saves all that it can, and succeeds only if the host now has everything. */
int save_now(const struct saver *saver, struct save_result *out, struct err *err);

/* Whether a save would have something to push. In doubt the answer is yes. */
bool save_is_needed(const struct saver *saver);

/* Why the last save failed, which the caller frees; NULL if it did not. Needs no lock. */
char *save_last_error(const struct saver *saver);

/* Frees the space that earlier saves take on the guest's disk, if that is much. */
void save_tidy(const struct saver *saver);
