/*
 * Works out the symlinks that let a relative path out of the clone, such as ../lib, lead to a share
 * as it does from the checkout. They name nothing of the host's but the folders on that path.
 */
#pragma once

#include "common/wire/msg.h"
#include "vmrun/state/store/task.h"

/* Adds the fields of a GUEST_LINK_SHARES. */
void share_links_add(const struct task *task, struct msg *request);
