/* Opens connections to the vmrun of other machines, and says why one cannot be opened. */
#pragma once

#include "vmrun/state/link/greeting.h"
#include "vmrun/state/link/protocol.h"
#include "vmrun/state/link/ssh.h"

/* The err->code of a machine that does not answer. It says nothing about its tasks. */
#define LINK_UNREACHABLE EHOSTUNREACH

/* A request travels before anyone reads it, so it must fit a socket's buffer. More may follow. */
#define LINK_REQUEST_MAX 65536

struct link {
	/* From the caller. */
	const char *machine; /* an ssh destination */
	struct msg request;

	/* The result: a socket from which the answer comes next; or else -1, and why. */
	int fd;
	struct err err;
	struct greeting greeting;

	/* While it is being opened. */
	struct ssh ssh;
	pid_t pid;
	int errors;
	int64_t deadline;
	bool may_retry;
};

/* clang-format off */
#define LINK_INIT { .fd = -1, .errors = -1 }
/* clang-format on */

enum link_manner {
	/* The user wants this very machine. ssh may ask on the terminal, as for a passphrase. */
	LINK_ATTENDED,
	/* Asks the user nothing. */
	LINK_UNATTENDED,
	/* The same, and hardly waits for a machine that was unreachable the last time. */
	LINK_IN_PASSING,
};

/* Opens all at once, and sends each its request. Returns when each has its result. */
void link_open_all(const struct places *places, struct link *links, size_t len,
		   enum link_manner manner);

/*
 * If that needs no login, sends the request and returns at once, so that the caller's own work
 * overlaps the round trips. link_open_all() then goes on from there.
 */
void link_start_early(const struct places *places, struct link *link);

/* Opens one, attended. Returns the socket, from which the answer comes next, or -1. */
int link_open(const struct places *places, const char *machine, const struct msg *request,
	      struct err *err);

/*
 * Words a failure on a link, and returns -1. A broken link is LINK_UNREACHABLE; anything else is
 * "cannot ACTION MACHINE".
 */
int link_explain(const char *machine, const char *action, struct err *err);

/* channel_recv(), with an error that names the machine. A broken link is LINK_UNREACHABLE. */
int link_receive(int fd, const char *machine, struct msg *out, int timeout_ms, struct err *err);

/* msg_expect() for MSG_DONE, with an error that says whose words the reason is. */
int link_expect_done(const struct msg *answer, const char *machine, struct err *err);

/* Adds each machine that has a task which is not discarded, unless out has it. */
void link_list_in_use(const struct places *places, struct strv *out);

/* Logs out of machines that are not in use. */
void link_release(const struct places *places, const char *machine);
void link_release_all(const struct places *places, const struct strv *machines);

void link_close(struct link *link);
