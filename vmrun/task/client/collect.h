/*
 * Brings the work of a task on another machine into the bare clone here. That machine pushes it as
 * a guest would, to vmrun-inbox, and is trusted no more than a guest. Whatever it sends, each
 * commit that was here stays on a ref of the task's.
 */
#pragma once

#include "vmrun/state/link/link.h"
#include "vmrun/state/store/task.h"

/* The err->code of a task that its machine does not have. */
#define COLLECT_LOST ESTALE

/* A save that a running task is asked for first. */
struct collect_save {
	int64_t deadline;
	/* Waits until fd is readable, and tells the user what for. */
	int (*await)(int fd, const char *task, int64_t deadline, struct err *err);

	bool failed; /* then the earlier saves were collected */
	struct err err;
};

/*
 * Does nothing unless task_is_away(). Updates the task's status, and need not own it. save may be
 * NULL. After a failure, part of the work may have come.
 */
int collect_work(const struct places *places, struct task *task, struct collect_save *save,
		 struct err *err);

/* Returns a descriptor that keeps collect_work() from the task, for whoever removes it. */
int collect_lock(const struct task *task, struct err *err);
