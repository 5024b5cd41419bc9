/*
 * Decides whether a push may land, and lands it in the bare clone. A refusal or a failure changes
 * nothing; only a crash, before the guest has its answer, can leave some of its refs written.
 *
 * Every ref name is built here, under the task's own. Since this process reads no guest object, it
 * takes the worker's word for what the pack holds and for which updates are fast-forwards. A lie
 * about either can spoil only the task's own branches, and the event log still has each old tip.
 */
#pragma once

#include "bridge/git/push.h"
#include "vmrun/vm/inbox/inbox.h"

/* Checks a push against the task's refs as they are now. Changes nothing. */
int publish_check(const struct client *client, const struct push *push, struct err *err);

/* Checks again under the project's lock, and returns once objects and refs are on disk. */
int publish(const struct client *client, const struct inbox *inbox, const struct push *push,
	    struct err *err);
