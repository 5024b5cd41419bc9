/* Queues a message for a task's agent, whether the task runs, is just ending, or has stopped. */
#pragma once

#include "vmrun/state/store/places.h"
#include "vmrun/state/store/prompts.h"

struct tell_order {
	const char *text; /* from prompt.h; NULL only asks for those that wait to be delivered */
	bool fresh;       /* the message starts a new conversation */
	bool drop;        /* first remove those that wait */
};

struct told {
	size_t waiting;
	size_t dropped;
	bool typed;       /* an interactive agent has it already */
	bool awaits_exit; /* of an interactive agent, since the next message is a fresh one */

	/* If the task is not running, the caller now owns it, and is the one to resume it. */
	int lock; /* otherwise -1 */
	struct task task;
	struct prompts prompts;
};

/* clang-format off */
#define TOLD_INIT { .lock = -1 }
/* clang-format on */

/* Returns once the message is on disk. A task that runs then delivers it by itself. */
int tell_queue(const struct places *places, const char *name, const struct tell_order *order,
	       struct told *out, struct err *err);

/* On another machine: does what a LINK_TELL asks, and fills in the answer. */
int tell_for_client(const struct places *places, const char *name, const struct msg *request,
		    struct msg *answer, struct err *err);

void told_free(struct told *told);
