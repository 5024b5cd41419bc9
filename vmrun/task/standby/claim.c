#include "vmrun/task/standby/claim.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/say.h"
#include "vmrun/task/standby/pool.h"
#include "vmrun/vm/control/socket.h"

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
