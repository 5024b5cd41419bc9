/*
 * The VMs that stand by. Each is a blank task in a task store of their own, STATE/standby, with its
 * kind as the start of its name and its time to wait as its time-out. Whoever adds, claims or ends
 * one holds the pool's lock.
 */
#pragma once

#include "vmrun/task/settings/keys.h"
#include "vmrun/task/standby/kind.h"

#define POOL_MAX SETTING_STANDBY_MAX

/* A zeroed struct is an empty pool, and is not locked. */
struct pool {
	const struct places *places;
	char *store;
	int lock;
	struct task *vms; /* the oldest first; one that has been claimed or ended is zeroed */
	size_t len;
};

/* False if no VM has ever stood by, which a launch can tell at no cost. */
bool pool_exists(const struct places *places);

/* Locks the pool and reads it. A VM whose supervisor was killed reads as crashed. */
int pool_open(const struct places *places, struct pool *out, struct err *err);

/* Whether vm is there, booting or ready. kind may be NULL, for any. */
bool pool_holds(const struct task *vm, const struct kind *kind);
size_t pool_count(const struct pool *pool, const struct kind *kind);

/*
 * Starts a VM of task's kind, in place of the oldest of another kind if the pool is full. Returns a
 * descriptor for pool_await(), or to be closed.
 */
int pool_add(struct pool *pool, const struct task *task, const struct kind *kind, struct err *err);

/* Waits until that VM is ready. The pool need not be open. */
int pool_await(int progress, struct err *err);

/* Waits until no VM of that kind is booting, whoever started it. The pool must not be open. */
int pool_await_kind(const struct places *places, const struct kind *kind, struct err *err);

/* Kills the supervisor that listens in the folder of vm, if there is one. */
void pool_kill_supervisor(const struct task *vm);

/* Kills one of pool->vms, if it lives, and removes its files. */
int pool_end(struct pool *pool, struct task *vm, struct err *err);

/* Ends every VM. pool_was_emptied() then holds until another is added. */
int pool_empty(struct pool *pool, struct err *err);
bool pool_was_emptied(const struct pool *pool);

void pool_close(struct pool *pool);
