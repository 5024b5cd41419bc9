/*
 * The end of a task on another machine. Its work and logs come here and are synced, and only then
 * is that machine asked to forget it. From there on it is a discarded task like any other. Each
 * step can be cut short and repeated.
 */
#pragma once

#include "vmrun/state/store/log.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

#define LEAVE_LOG_FILES(log) log, log LOG_OLD_SUFFIX, log LOG_DROPPED_SUFFIX

/* What follows the answer to LINK_LOG_FILES. A file that the task lacks is sent empty. */
#define LEAVE_FILES                                                                                \
	ARGV(LEAVE_LOG_FILES(TASK_OUTPUT_LOG), LEAVE_LOG_FILES(VM_EVENT_LOG),                      \
	     LEAVE_LOG_FILES(VM_CONSOLE_LOG), LEAVE_LOG_FILES(VM_HOST_LOG))

enum leave_loss {
	LEAVE_NOTHING, /* the machine refuses while it has anything that we lack */
	LEAVE_UNSAVED, /* work that is only on the disk, and messages that wait, are given up */
	LEAVE_ALL,     /* and so is whatever work was not collected, and the logs */
};

/* The caller owns the task, has ended its VM, and has called collect_work() unless LEAVE_ALL. */
int leave_machine(const struct places *places, struct task *task, enum leave_loss loss,
		  struct err *err);

/*
 * Whether a failure of collect_work() or leave_machine() says only that the machine has forgotten
 * the task as we asked, or never started it.
 */
bool leave_was_done(const struct task *task, const struct err *err);

/* The last step of leave_machine(), which asks the machine nothing. */
int leave_record(const struct places *places, struct task *task, struct err *err);

/*
 * A task is over without a discard if --rm has removed its disk there, or its launch was cut short.
 * The first of these says whether it is worth asking, and the second goes by the answer.
 */
bool leave_may_be_over(const struct task *task);
bool leave_is_over(const struct task *task);

/*
 * Has such a task leave its machine, and purges it if it never started. A failure is only a
 * warning: the task stays listed.
 */
void leave_if_over(const struct places *places, const char *name);
