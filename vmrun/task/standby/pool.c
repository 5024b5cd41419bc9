#include "vmrun/task/standby/pool.h"

#include <sys/file.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/unix_socket.h"
#include "common/text/units.h"
#include "vmrun/task/client/control.h"

/* Earlier releases used this name, and what their VMs left must still be cleared away. */
#define VMS_DIR "tasks"
#define IDLE_DEFAULT "30m"
#define LOCK_TIMEOUT_MS 30000
/* Longer than the supervisor's own waits for the boot and the warming up. */
#define PROGRESS_TIMEOUT_MS (10 * 60 * 1000)
#define END_TIMEOUT_MS 10000
#define AWAIT_PAUSE_US 100000

static int by_age(const void *left, const void *right)
{
	const struct vm *a = left;
	const struct vm *b = right;

	return (a->created_s > b->created_s) - (a->created_s < b->created_s);
}

/* A folder whose description cannot be read holds nobody's work, and counts as a dead VM. */
static int read_vms(struct pool *pool, struct err *err)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (dir_list(pool->dir, &names, err) < 0)
		return -1;
	pool->vms = xcalloc(names.len + 1, sizeof(*pool->vms));
	for (; pool->len < names.len; pool->len++) {
		AUTO_FREE char *dir = xasprintf("%s/%s", pool->dir, names.items[pool->len]);

		vm_read(dir, &pool->vms[pool->len], &ignored);
	}
	qsort(pool->vms, pool->len, sizeof(*pool->vms), by_age);
	return 0;
}

int pool_open(const struct places *places, struct pool *out, struct err *err)
{
	AUTO_FREE char *top = places_standby(places);
	AUTO_FREE char *path = xasprintf("%s/pool.lock", top);
	int lock;

	if (dir_make(top, 0700, err) < 0)
		return -1;
	lock = file_lock(path, LOCK_EX, LOCK_TIMEOUT_MS, err);
	if (lock < 0)
		return -1;
	*out = (struct pool){ .places = places,
			      .dir = xasprintf("%s/" VMS_DIR, top),
			      .lock = lock };
	return read_vms(out, err);
}

int pool_open_if_used(const struct places *places, struct pool *out, struct err *err)
{
	AUTO_FREE char *top = places_standby(places);

	return file_exists(top) ? pool_open(places, out, err) : 0;
}

bool pool_holds(const struct vm *vm, const struct kind *kind)
{
	return vm->alive && (!kind || str_after(vm->name, kind->text));
}

size_t pool_count(const struct pool *pool, const struct kind *kind)
{
	size_t count = 0;

	for (size_t i = 0; i < pool->len; i++)
		count += pool_holds(&pool->vms[i], kind);
	return count;
}

static int make_room(struct pool *pool, const struct kind *kind, struct err *err)
{
	if (pool_count(pool, NULL) < POOL_MAX)
		return 0;
	for (struct vm *vm = pool->vms; vm < pool->vms + pool->len; vm++)
		if (pool_holds(vm, NULL) && !pool_holds(vm, kind))
			return pool_end(vm, err);
	return err_set(err, "at most %d VMs can stand by", POOL_MAX);
}

static int describe_vm(const struct task *task, const struct kind *kind, struct vm *vm,
		       struct err *err)
{
	kind_describe_vm(task, vm);
	vm->name = xasprintf("%s-%08x", kind->text, arc4random());
	vm->created_s = time(NULL);
	if (units_parse_duration(getenv("VMRUN_STANDBY_IDLE") ?: IDLE_DEFAULT, &vm->idle_ms, err) <
	    0)
		return err_wrap(err, "VMRUN_STANDBY_IDLE");
	return 0;
}

int pool_await(int progress, struct err *err)
{
	AUTO(msg_free) struct msg news = { 0 };

	if (channel_recv(progress, &news, PROGRESS_TIMEOUT_MS, err) < 0)
		return err_wrap(err, "a standby VM was lost while it booted");
	if (news.type != MSG_DONE)
		return err_set(err, "cannot boot a standby VM: %s",
			       msg_get(&news, "error") ?: "it was ended");
	return 0;
}

int pool_await_kind(const struct places *places, const struct kind *kind, struct err *err)
{
	int64_t deadline = clock_deadline(PROGRESS_TIMEOUT_MS);

	for (; clock_left_ms(deadline) > 0; usleep(AWAIT_PAUSE_US)) {
		AUTO(pool_close) struct pool pool = { 0 };
		bool is_booting = false;

		if (pool_open(places, &pool, err) < 0)
			return -1;
		for (const struct vm *vm = pool.vms; vm < pool.vms + pool.len; vm++)
			is_booting |= pool_holds(vm, kind) && !vm->ready;
		if (!is_booting)
			return 0;
	}
	err_set(err, "a standby VM does not finish booting");
	return err_hint(err, "End it with: vmrun standby 0");
}

/* Returns once the supervisor listens, so that whoever has the pool next can end it. */
static int start(const struct pool *pool, struct vm *vm, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO_FD int lock = vm_create(pool->dir, vm, err);

	if (lock < 0 ||
	    control_launch(pool->places, ROLE_STANDBY, vm->dir, lock, &control, err) < 0 ||
	    pool_await(control.fd, err) < 0)
		return -1;
	return take_fd(&control.fd);
}

int pool_add(struct pool *pool, const struct task *task, const struct kind *kind, struct err *err)
{
	AUTO(vm_free) struct vm vm = { 0 };
	struct err ignored;
	int progress;

	if (make_room(pool, kind, err) < 0 || describe_vm(task, kind, &vm, err) < 0)
		return -1;
	progress = start(pool, &vm, err);
	if (progress < 0) {
		if (vm.dir)
			pool_end(&vm, &ignored);
		return -1;
	}
	pool->vms = xreallocarray(pool->vms, pool->len + 1, sizeof(vm));
	vm.alive = true;
	pool->vms[pool->len++] = vm;
	vm = (struct vm){ 0 };
	return progress;
}

/* Found by its socket, since the recorded pid may by now be another process's. */
void pool_kill_supervisor(const char *dir)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO_FREE char *path = xasprintf("%s/" VM_SOCKET, dir);
	struct err ignored;

	control.fd = socket_connect(path, &ignored);
	if (control.fd >= 0)
		control_kill(&control, &ignored);
}

int pool_end(struct vm *vm, struct err *err)
{
	pool_kill_supervisor(vm->dir);
	if (!vm_await_exit(vm, END_TIMEOUT_MS))
		return err_set(err, "the standby VM %s does not end", vm->name);
	if (dir_remove(vm->dir, err) < 0)
		return -1;
	vm_free(vm);
	return 0;
}

int pool_empty(struct pool *pool, struct err *err)
{
	for (size_t i = 0; i < pool->len; i++)
		if (pool_end(&pool->vms[i], err) < 0)
			return -1;
	return pool->dir ? dir_remove(pool->dir, err) : 0;
}

bool pool_was_emptied(const struct pool *pool)
{
	return !file_exists(pool->dir);
}

void pool_close(struct pool *pool)
{
	if (pool->dir)
		close(pool->lock);
	for (size_t i = 0; i < pool->len; i++)
		vm_free(&pool->vms[i]);
	free(pool->vms);
	free(pool->dir);
	*pool = (struct pool){ 0 };
}
