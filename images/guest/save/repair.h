/* Makes a repository from a crashed disk fit to be saved. Use it only on a copy of that disk. */
#pragma once

#include "images/guest/save/repo.h"
#include "images/guest/system/user.h"

#define REPAIR_LOG_ENTRIES_MAX 20 /* how far back a ref's log is searched for a whole commit */

/* Removes the loose objects that a crash left empty, and returns whether there were any. */
bool repair_objects(const char *git_dir);

/* Mends the objects, settings, HEAD, refs, reflogs and index. repo need not have opened. */
void repair_repository(const struct user *user, const struct repo *repo);
