/* Asks machines how they and our tasks there are: all at once, with one request for each. */
#pragma once

#include "vmrun/state/link/link.h"
#include "vmrun/state/store/task.h"

/* Of one machine's whole answer. */
#define SURVEY_ANSWER_MAX (16 << 20)

struct survey {
	struct link *links; /* each has fd -1 and an error, unless its machine has answered */
	struct buf *heard;  /* all that each has sent */
	size_t len;
};

/* Borrows machines. If task is not NULL, it asks about that task alone. */
void survey_ask(const struct places *places, const struct strv *machines, const char *task,
		enum link_manner manner, struct survey *out);

/*
 * Takes the next message of what a machine sent. Returns 1 with a LINK_TASK, 0 with the MSG_DONE
 * that ends them, or -1.
 */
int survey_next(struct cursor *heard, const char *machine, struct msg *out, struct err *err);

/*
 * Brings those of the tasks that are on other machines up to date, and sets their `status` or
 * `unreachable`. Warns of each machine that did not answer.
 */
void survey_tasks(const struct places *places, struct task *tasks, size_t len);

void survey_free(struct survey *survey);
