/*
 * The state folders that share one data folder: DATA/stores has a symlink to each. They share its
 * images too, so an image is unused only if no task in any of them uses it.
 */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/store/places.h"

/* Adds our state folder. Call it before a task comes to depend on an image. */
int known_stores_add(const struct places *places, struct err *err);

/* Adds our state folder if it already has tasks, since it may have been moved or copied. */
void known_stores_refresh(const struct places *places);

/* Appends the other state folders that exist. The default one counts even if it was never added. */
int known_stores_list_others(const struct places *places, struct strv *state_dirs, struct err *err);

/* For a state folder that is gone for good. */
void known_stores_remove(const struct places *places);

/*
 * Fails with EBUSY while a Slurm job has yet to record its image. Its lock on that image would not
 * show on another node.
 */
int known_stores_check_no_order(const struct places *places, struct err *err);
