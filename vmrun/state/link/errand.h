/*
 * An errand is a request whose work takes a while, or has things to tell the user. There, the work
 * runs as it would in a command: what it says on standard error is shown here, and it ends, as by
 * Ctrl-C, if we hang up.
 */
#pragma once

#include <sys/types.h>

#include "common/wire/msg.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* The other machine sends a sign of life this often, and is given up after the second limit. */
#define ERRAND_PULSE_MS 10000
#define ERRAND_SILENCE_MS 60000
/* A longer line of standard error comes in pieces. */
#define ERRAND_LINE_MAX 4096

/* Here: shows what the errand says, until any other message comes. Otherwise as link_receive(). */
int errand_await(int fd, const char *machine, struct msg *out, struct err *err);

/*
 * As task_link_call(), for an errand, and with the connection closed afterwards. sequel follows the
 * request, and may be of any size. It and answer may be NULL.
 */
int errand_call(const struct places *places, struct task *task, struct msg *request,
		const struct msg *sequel, struct msg *answer, struct err *err);

/* There. */
struct errand {
	pid_t reporter; /* the only writer on the link, until the errand ends */
	int to_reporter;
	int old_stderr;
};

/* clang-format off */
#define ERRAND_INIT { .to_reporter = -1, .old_stderr = -1 }
/* clang-format on */

/* Until errand_end(), the caller may read from link, but writes only through errand_send(). */
int errand_begin(struct errand *errand, int link, struct err *err);

/* Sends a message, after all that has been said so far. */
int errand_send(const struct errand *errand, const struct msg *msg, struct err *err);

/* While held, a hang-up does not end this process. It does once the hold is over. */
void errand_hold(bool held);

/* Returns once all has been sent. Safe to repeat. */
void errand_end(struct errand *errand);
