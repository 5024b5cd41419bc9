#include "vmrun/task/standby/claim.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/unix_socket.h"
#include "common/text/say.h"
#include "images/store/layout.h"
#include "vmrun/task/standby/pool.h"

/* An idle guest answers at once. After this long, a cold boot is the quicker way. */
#define CLAIM_TIMEOUT_MS 5000

static int hand_over(int sock, const struct task *task, int lock, struct err *err)
{
	AUTO(msg_free) struct msg request = { .type = CONTROL_CLAIM };
	AUTO(msg_free) struct msg answer = { 0 };

	msg_add(&request, "task", task->name);
	if (channel_send_fd(sock, &request, lock, err) < 0 ||
	    channel_recv(sock, &answer, CLAIM_TIMEOUT_MS, err) < 0)
		return -1;
	return msg_expect(&answer, MSG_DONE, err);
}

/*
 * Returns the control connection. On failure it kills the VM before it hangs up: the supervisor may
 * have the task's lock by then, and would take a hang-up for a reason to remove the task. The
 * supervisor listens in the task's folder before it leaves its own, so trying the folders in this
 * order cannot miss it.
 */
static int claim(struct vm *vm, const struct task *task, int lock, struct err *err)
{
	AUTO_FREE char *path = vm_path(vm, VM_SOCKET);
	AUTO_FD int sock = socket_connect(path, err);
	struct err ignored;

	if (sock >= 0 && hand_over(sock, task, lock, err) == 0)
		return take_fd(&sock);
	pool_kill_supervisor(vm->dir);
	pool_kill_supervisor(task->dir);
	pool_end(vm, &ignored);
	return -1;
}

/* Whether vm would suit task, but for standing on another of the project's layers. */
static bool is_outdated(const struct places *places, const struct task *task, const struct vm *vm)
{
	struct task on_that_layer = *task;
	struct err ignored;
	struct kind kind;

	if (!vm->spec.image || str_eq(vm->spec.image, task->vm.image) ||
	    !layout_are_siblings(vm->spec.image, task->vm.image))
		return false;
	on_that_layer.vm.image = vm->spec.image;
	return kind_of(places, &on_that_layer, &kind, &ignored) == 0 && pool_holds(vm, &kind);
}

/* Ends the outdated VMs, and counts them as spent, so that the pool moves to the task's layer. */
static void end_outdated(struct pool *pool, const struct task *task, size_t *spent)
{
	struct err ignored;

	for (struct vm *vm = pool->vms; vm < pool->vms + pool->len; vm++)
		if (is_outdated(pool->places, task, vm) && pool_end(vm, &ignored) == 0)
			++*spent;
}

bool claim_standby(const struct places *places, const struct task *task, int lock,
		   struct control *control, size_t *spent)
{
	AUTO(pool_close) struct pool pool = { 0 };
	struct kind kind;
	struct err err;

	if (pool_open_if_used(places, &pool, &err) < 0 || pool.len == 0 ||
	    kind_of(places, task, &kind, &err) < 0)
		return false;
	for (struct vm *vm = pool.vms; vm < pool.vms + pool.len; vm++) {
		if (!str_after(vm->name, kind.text) || (vm->alive && !vm->ready))
			continue;
		++*spent;
		control->fd = claim(vm, task, lock, &err);
		/* On a host that is this busy, the others would be no quicker. */
		if (control->fd >= 0 || err.code == ETIMEDOUT)
			return control->fd >= 0;
	}
	if (pool_count(&pool, &kind) == 0)
		end_outdated(&pool, task, spent);
	return false;
}

static int refill(const struct places *places, const struct task *task, size_t spent, size_t wanted,
		  struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };
	struct kind kind;
	size_t count;

	if (pool_open(places, &pool, err) < 0 || kind_of(places, task, &kind, err) < 0)
		return -1;
	if (wanted == 0 && pool_was_emptied(&pool))
		return 0;
	count = pool_count(&pool, &kind);
	wanted = MIN(wanted ?: count + spent, (size_t)POOL_MAX);
	for (; count < wanted; count++) {
		AUTO_FD int progress = pool_add(&pool, task, &kind, err);

		if (progress < 0)
			return -1;
	}
	return 0;
}

void claim_refill(const struct places *places, const struct task *task, size_t spent, size_t wanted)
{
	struct err err;

	if (spent + wanted > 0 && refill(places, task, spent, wanted, &err) < 0)
		say("warning: %s", err.text);
}
