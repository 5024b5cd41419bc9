/* Makes a repository from a crashed disk fit to be saved. Only ever for a copy of that disk. */
#pragma once

#include "images/guest/save/repo.h"
#include "images/guest/system/user.h"

#define REPAIR_LOG_ENTRIES_MAX 20 /* how far back a ref's log is searched for a whole commit */

/* Removes the loose objects that were never written, and returns whether there were any. */
bool repair_objects(const char *git_dir);

/* Does what it can for the objects, settings, HEAD, refs, logs and index of repo, even if it did
 * not open. */
void repair_repository(const struct user *user, const struct repo *repo);
