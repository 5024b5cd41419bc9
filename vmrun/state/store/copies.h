/*
 * On a machine that runs another's tasks: the copies of that machine's checkouts and shares. They
 * lie beside the state folder, since nothing inside it can be shared.
 *
 *   lock                    shared while a copy is received; exclusive while the cache is trimmed
 *   copies/ID/              one copy. It never changes, and its files are hard links into the cache
 *     offer                 the message that described it
 *     shares/NAME/
 *     checkout/NAME/        git folders alone, from which a task is seeded
 *   scratch/NAME/           a copy that is being received or removed
 *   cache/files/KEY         one version of a file
 *   cache/lists/KEY         a part of a copy's list of names
 *   cache/histories/KEY/    one repository's objects, in pack/pack-N-HASH. A pack relies only on
 *                           those with a lower N. An empty whole-KEY says that some refs' objects
 *                           are all there
 *
 * A lock on a folder in copies/ or scratch/ keeps it. All else is synced before it gets its name.
 */
#pragma once

#include "common/text/units.h"
#include "vmrun/state/store/task.h"

#define COPIES_LOCK "lock"
#define COPIES_COPIES "copies"
#define COPIES_SCRATCH "scratch"
#define COPIES_CACHE "cache"
#define COPIES_FILES COPIES_CACHE "/files"
#define COPIES_LISTS COPIES_CACHE "/lists"
#define COPIES_HISTORIES COPIES_CACHE "/histories"

/* In a copy. */
#define COPY_OFFER "offer"
#define COPY_SHARES "shares"
#define COPY_CHECKOUT "checkout"

/* In a history. */
#define HISTORY_PACK_FORMAT "pack-%06zu-%s"
#define HISTORY_WHOLE "whole-"

/* How much is kept for later launches, of what no copy uses. */
#define COPIES_CACHE_BYTES_MAX (4 * GIB)
/* A history that has changed more often is cut back to its first pack. */
#define COPIES_HISTORY_CHANGES_MAX 64

/* The folder that holds all this, free of symlinks. It need not exist. The caller frees it. */
char *copies_root(const char *state_dir);

/* The folder of the copy that dir, a share of the task, is in; or NULL. The caller frees it. */
char *copies_find(const struct task *task, const char *dir);

/* Returns a descriptor that holds flock(operation) on a folder, or -1 if it is busy or gone. */
int copies_try_lock(const char *path, int operation);

/* Removes each copy that no task with a disk uses and, if any went, trims the cache. */
int copies_sweep(const char *state_dir, struct err *err);

/* copies_sweep(), if the task, which has just been discarded or purged, had a copy. */
int copies_release(const struct task *task, struct err *err);

/*
 * Removes from the cache all that no copy uses, but for the latest keep_bytes. Does nothing while a
 * copy is being received.
 */
int copies_trim_cache(const char *state_dir, uint64_t keep_bytes, struct err *err);

/* What copies_trim_cache() could free. */
uint64_t copies_spare_bytes(const char *state_dir);
