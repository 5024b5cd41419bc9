/* Runs vmrun-git on the guest's connection, and watches it. Trusts nothing that it sends. */
#pragma once

#include <sys/types.h>

#include "common/wire/msg.h"
#include "vmrun/vm/inbox/inbox.h"

#define WORKER_REQUEST_TIMEOUT_MS 10000 /* for the rest of a request that has begun */
#define WORKER_STDERR_MAX 4096          /* bytes of its standard error that are logged */

struct worker {
	pid_t pid;    /* also its process group */
	int ended;    /* readable once it has exited */
	int channel;  /* requests from its hooks */
	int errors;   /* its standard error */
	int activity; /* readable when bytes have moved on the connection */
	struct buf stderr_text;
};

/* clang-format off */
#define WORKER_INIT { .pid = -1, .ended = -1, .channel = -1, .errors = -1, .activity = -1 }
/* clang-format on */

/* Appends the arguments and the whole environment of a vmrun-git that runs git_command. */
int worker_command(const struct client *client, const struct inbox *inbox, const char *git_command,
		   struct strv *argv, struct strv *env, struct err *err);

int worker_start(struct worker *worker, const struct client *client, const struct inbox *inbox,
		 int stream, struct err *err);

/*
 * Returns 1 with the next request, 0 once the worker has exited, or -1. It fails if nothing has
 * passed over the guest's connection for idle_ms.
 */
int worker_next(struct worker *worker, int idle_ms, struct msg *request, struct err *err);

/* Kills the worker's process group, logs its stderr, and returns its status. Can be repeated. */
int worker_stop(struct worker *worker);
