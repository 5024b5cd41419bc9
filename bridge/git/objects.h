/*
 * Checks what a push brought into the inbox. Runs inside the sandbox.
 *
 * Every object in the pack is checked, reachable or not, because a later push could refer to it
 * without sending it. So no history needs walking: all older objects are checked or the user's.
 */
#pragma once

#include "bridge/git/push.h"
#include "bridge/git/trees.h"
#include "common/text/units.h"

#define METADATA_SIZE_MAX (32 * MIB) /* of a commit, a tree or a tag */

/* Fails if one object is too large. */
int objects_check_size(bool is_file, uint64_t size, struct err *err);

/* Also marks the updates that are fast-forwards. With needs_fsck, runs git's own checks first. */
int objects_check(struct push *push, bool needs_fsck, struct err *err);

/* The part of objects_check() that reads the guest's bytes: checks each object in pack. */
int objects_check_each(git_odb *pack, struct trees *trees, struct err *err);
