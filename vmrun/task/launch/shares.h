/* Checks the folders that a user asks to share, at a launch and again at a resume. */
#pragma once

#include "common/base/err.h"
#include "vmrun/state/store/shares.h"

#define SHARES_MAX 256

/* Adds a share as the user wrote it, [NAME=]DIR. Adding the same share again does nothing. */
int shares_add(struct shares *shares, const char *spec, struct err *err);

/*
 * Takes out each share whose folder has gone, and says so. A path that has gained a symlink counts
 * as gone: an agent may have made the link, to a folder that nobody chose to share.
 */
void shares_drop_missing(struct shares *shares);
