/*
 * Gives another machine a copy of what a task's guest could read here: its shares as they are now,
 * less all that is hidden, and a checkout with only what the task was seeded with.
 *
 *   here                               there
 *   seed_task()
 *   copy_plan_make()
 *   the request, then copy_send()      copy_receive()
 *   copy_await()                       copy_use(), and then an ordinary launch
 *                                      copy_close(), once the task has its record
 *
 * The two ends talk over any stream socket, and read nothing but their own messages. If nothing
 * has changed since an earlier copy, that takes one round trip, and otherwise three. The sender
 * trusts nothing that the receiver says.
 */
#pragma once

#include "common/base/cleanup.h"
#include "vmrun/state/project/seed.h"
#include "vmrun/state/store/places.h"
#include "vmrun/state/store/task.h"

/* Here. */

struct copy_order {
	const struct places *places;
	const struct task *task; /* for its project, checkout, shares, globs and limits */
	const struct seed *seed; /* after seed_task() or seed_send(); NULL to copy no checkout */
	size_t first_share;      /* the task's earlier shares are not copied */
};

struct copy_plan;

/*
 * Decides what to copy, or refuses a share that is too large. It needs no link. The plan borrows
 * all that order points to, and can be sent more than once. Returns NULL on failure.
 */
struct copy_plan *copy_plan_make(const struct copy_order *order, struct err *err);
void copy_plan_free(struct copy_plan *plan);
DEFINE_AUTO(struct copy_plan, copy_plan_free)

/*
 * The first sends what the receiver lacks, and the second waits until the copy is stored. What the
 * caller sends between them costs no round trip. A MSG_FAILED becomes the error.
 */
int copy_send(struct copy_plan *plan, int sock, struct err *err);
int copy_await(int sock, struct err *err);

/* There. */

struct copy {
	const char *state_dir;
	char *dir;
	int lock;             /* keeps the copy until a task's record does */
	struct shares shares; /* by the names that they have on the sender's side */

	/* If a checkout was sent. It has no files: those are in the share at repo. */
	struct checkout checkout;
	char *project; /* its id, which is the same for every copy of one repository */
	char *repo;
	char *subfolder;
	char *base;         /* NULL if there is no commit yet */
	char *start;        /* the commit of --dirty or --from, or NULL */
	bool start_is_work; /* it is that of --from */
	bool hides_refs;    /* the task is to be offered no branch or tag */
};

/* clang-format off */
#define COPY_INIT { .lock = -1 }
/* clang-format on */

/* Sends nothing if it fails: the caller answers with MSG_FAILED, and closes the socket. */
int copy_receive(const struct places *places, int sock, struct copy *out, struct err *err);

/* Opens a copy that was received earlier, by the name of its folder. */
int copy_open(const struct places *places, const char *id, struct copy *out, struct err *err);

/*
 * Makes a new task start on the copy. Sets the task's project, repo, subfolder, base, shares and
 * globs, and the seed's checkout, base and start, which borrow from copy. So configure the task
 * with &copy->checkout as its checkout, and without the settings share, hide and unhide, which
 * were applied before the copy left. Leave task->from and seed->from unset.
 */
void copy_use(const struct places *places, const struct copy *copy, struct task *task,
	      struct seed *seed);

/* The seed's part of that alone, for seed_send(). */
void copy_use_checkout(const struct copy *copy, struct seed *seed);

/* The copy goes now unless a task has a share in it, and else when the last one is discarded. */
void copy_close(struct copy *copy);
