/*
 * The task stores that use one data folder, in DATA/stores: a symlink to each. An image is shared
 * by them all, so whether a disk stands on it cannot be told from one alone.
 */
#pragma once

#include "common/base/strv.h"
#include "vmrun/state/store/places.h"

/* Adds our store. Do so before a task of it comes to depend on an image. */
int known_stores_add(const struct places *places, struct err *err);

/* The same for a store that already has tasks, since it may have been moved or copied. */
void known_stores_refresh(const struct places *places);

/* Appends the other stores that exist. The default one is among them, even if it never joined. */
int known_stores_list_others(const struct places *places, struct strv *state_dirs, struct err *err);
