/*
 * The VMs that stand by. Each has a folder under STATE/standby, whose name starts with its kind.
 * Whoever adds, claims or ends a VM holds the pool's lock.
 */
#pragma once

#include "vmrun/task/settings/keys.h"
#include "vmrun/task/standby/kind.h"

#define POOL_MAX SETTING_STANDBY_MAX

/* A zeroed struct is an empty pool, and is not locked. */
struct pool {
	const struct places *places;
	char *dir; /* holds the VMs' folders */
	int lock;
	struct vm *vms; /* oldest first; pool_end() zeroes an entry */
	size_t len;
};

/* Locks the pool and reads it. A VM whose supervisor was killed is there, but not alive. */
int pool_open(const struct places *places, struct pool *out, struct err *err);

/* The same, but if no VM has ever stood by it creates nothing, and leaves the zeroed *out empty. */
int pool_open_if_used(const struct places *places, struct pool *out, struct err *err);

/* Whether vm is alive, booting or ready, and of that kind. kind may be NULL, for any. */
bool pool_holds(const struct vm *vm, const struct kind *kind);
size_t pool_count(const struct pool *pool, const struct kind *kind);

/*
 * Starts a VM of task's kind, in place of the oldest of another kind if the pool is full. Returns a
 * descriptor for pool_await(), or to be closed.
 */
int pool_add(struct pool *pool, const struct task *task, const struct kind *kind, struct err *err);

/* Waits until the VM that pool_add() started is ready. The pool need not be open. */
int pool_await(int progress, struct err *err);

/* Waits until no VM of that kind is booting, whoever started it. The pool must not be open. */
int pool_await_kind(const struct places *places, const struct kind *kind, struct err *err);

/* Kills the supervisor that listens in a VM's or a task's folder, if any does. */
void pool_kill_supervisor(const char *dir);

/* Kills one of pool->vms, if it lives, and removes its files. */
int pool_end(struct vm *vm, struct err *err);

/* Ends every VM. pool_was_emptied() then holds until another is added. */
int pool_empty(struct pool *pool, struct err *err);
bool pool_was_emptied(const struct pool *pool);

void pool_close(struct pool *pool);
