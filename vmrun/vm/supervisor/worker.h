/* A child that serves streams from the guest, and our link to it. No call here blocks on it. */
#pragma once

#include "vmrun/vm/supervisor/children.h"
#include "vmrun/vm/supervisor/peer.h"

/* How many streams may wait for the worker to take them. Further streams are closed. */
#define WORKER_WAITING_MAX 256

struct worker;

struct worker_kind {
	const char *program;
	int link_fd;
	uint32_t stream_type; /* of the message that carries a stream, with its index */
	void (*on_message)(struct supervisor *sup, const struct msg *msg);
	child_exit_fn *on_exit; /* must free the worker */
};

/* Returns NULL on failure. The link is left alone until worker_engage(). */
struct worker *worker_start(struct supervisor *sup, const struct worker_kind *kind,
			    struct err *err);

/* The link, which stays the worker's. */
int worker_link(const struct worker *worker);

/* Begins to use the link. From now on, a worker that closes it or breaks its format is killed. */
void worker_engage(struct worker *worker);

/* Queues a message, ahead of the streams that wait. */
void worker_send(struct worker *worker, const struct msg *msg);

/* Takes over stream. */
void worker_pass(struct worker *worker, int stream, unsigned index);

/* Its on_exit follows. */
void worker_kill(struct worker *worker);

void worker_free(struct worker *worker);
