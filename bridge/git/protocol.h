/*
 * How vmrun-inbox starts vmrun-git, and what the two say to each other:
 *
 *   vmrun-git upload-pack|receive-pack|pack-objects INBOX BASE_OBJECTS TASK_OBJECTS whole|partial
 *
 * Standard input and output are the guest's connection. Git hands GIT_WORKER_CHANNEL_FD down to its
 * hooks, whose requests are each answered with MSG_DONE or MSG_FAILED.
 *
 * pack-objects has no guest: it reads the names of packs, and merges them into one in the inbox.
 */
#pragma once

#include "common/wire/msg.h"

#define GIT_WORKER_CHANNEL_FD 3

/* Where the three folders are inside the sandbox. */
#define GIT_WORKER_INBOX "/inbox"
#define GIT_WORKER_BASE_OBJECTS "/borrowed/base"
#define GIT_WORKER_TASK_OBJECTS "/borrowed/task"

enum git_worker_request {
	/* Every update that the guest asked for, even those that git has already turned down. */
	GIT_WORKER_PROPOSE = MSG_FIRST_FREE,
	/* The updates that git and our checks passed. Done once they are on disk. */
	GIT_WORKER_PUBLISH,
	/* reason: why the worker refuses the push */
	GIT_WORKER_REFUSE,
};
