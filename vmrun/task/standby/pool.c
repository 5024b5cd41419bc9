#include "vmrun/task/standby/pool.h"

#include <sys/file.h>
#include <time.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/clock.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "vmrun/task/client/control.h"
#include "vmrun/vm/control/socket.h"

#define IDLE_DEFAULT "30m"
#define LOCK_TIMEOUT_MS 30000
/* Longer than the supervisor's own waits for the boot and the warming up. */
#define PROGRESS_TIMEOUT_MS (10 * 60 * 1000)
#define END_TIMEOUT_MS 10000
#define AWAIT_PAUSE_US 100000

bool pool_exists(const struct places *places)
{
	AUTO_FREE char *store = places_standby(places);

	return file_exists(store);
}

static char *vms_dir(const struct pool *pool)
{
	return xasprintf("%s/tasks", pool->store);
}

static int by_age(const void *left, const void *right)
{
	const struct task *a = left;
	const struct task *b = right;

	return (a->created_s > b->created_s) - (a->created_s < b->created_s);
}

/* A folder whose record cannot be read holds nobody's work, and counts as a crashed VM. */
static int read_vms(struct pool *pool, struct err *err)
{
	AUTO_FREE char *dir = vms_dir(pool);
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (dir_list(dir, &names, err) < 0)
		return -1;
	pool->vms = xcalloc(names.len + 1, sizeof(*pool->vms));
	for (; pool->len < names.len; pool->len++) {
		const char *name = names.items[pool->len];
		struct task *vm = &pool->vms[pool->len];

		if (task_read(pool->store, name, vm, &ignored) < 0)
			*vm = (struct task){ .name = xstrdup(name),
					     .dir = xasprintf("%s/%s", dir, name),
					     .state = TASK_CRASHED };
	}
	qsort(pool->vms, pool->len, sizeof(*pool->vms), by_age);
	return 0;
}

int pool_open(const struct places *places, struct pool *out, struct err *err)
{
	AUTO_FREE char *store = places_standby(places);
	AUTO_FREE char *path = xasprintf("%s/pool.lock", store);
	int lock;

	if (dir_make(store, 0700, err) < 0)
		return -1;
	lock = file_lock(path, LOCK_EX, LOCK_TIMEOUT_MS, err);
	if (lock < 0)
		return -1;
	*out = (struct pool){ .places = places, .store = take_ptr(&store), .lock = lock };
	return read_vms(out, err);
}

bool pool_holds(const struct task *vm, const struct kind *kind)
{
	return vm->name && task_is_live(vm) && (!kind || str_after(vm->name, kind->text));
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
	for (struct task *vm = pool->vms; vm < pool->vms + pool->len; vm++)
		if (pool_holds(vm, NULL) && !pool_holds(vm, kind))
			return pool_end(pool, vm, err);
	return err_set(err, "at most %d VMs can stand by", POOL_MAX);
}

static int describe_vm(const struct pool *pool, const struct task *task, const struct kind *kind,
		       struct task *vm, struct err *err)
{
	if (units_parse_duration(getenv("VMRUN_STANDBY_IDLE") ?: IDLE_DEFAULT, &vm->timeout_ms,
				 err) < 0)
		return err_wrap(err, "VMRUN_STANDBY_IDLE");
	kind_copy_fields(task, vm);
	vm->name = xasprintf("%s-%08x", kind->text, arc4random());
	vm->exit_code = NO_EXIT_CODE;
	vm->created_s = time(NULL);
	project_at(pool->store, "none", &vm->project);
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
		for (const struct task *vm = pool.vms; vm < pool.vms + pool.len; vm++)
			is_booting |= pool_holds(vm, kind) && vm->state == TASK_STARTING;
		if (!is_booting)
			return 0;
	}
	err_set(err, "a standby VM does not finish booting");
	return err_hint(err, "End it with: vmrun standby 0");
}

/* Returns once the supervisor listens, so that whoever has the pool next can end it. */
static int start(const struct pool *pool, struct task *vm, struct err *err)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO_FD int lock = task_create(pool->store, vm, err);

	if (lock < 0 || control_launch(pool->places, vm, lock, BOOT_STANDBY, &control, err) < 0 ||
	    pool_await(control.fd, err) < 0)
		return -1;
	return take_fd(&control.fd);
}

int pool_add(struct pool *pool, const struct task *task, const struct kind *kind, struct err *err)
{
	AUTO(task_free) struct task vm = { 0 };
	struct err ignored;
	int progress;

	if (make_room(pool, kind, err) < 0 || describe_vm(pool, task, kind, &vm, err) < 0)
		return -1;
	progress = start(pool, &vm, err);
	if (progress < 0) {
		if (vm.dir)
			pool_end(pool, &vm, &ignored);
		return -1;
	}
	pool->vms = xreallocarray(pool->vms, pool->len + 1, sizeof(vm));
	pool->vms[pool->len++] = vm;
	vm = (struct task){ 0 };
	return progress;
}

/* By its socket, since the number in its record may by now be another process's. */
void pool_kill_supervisor(const struct task *vm)
{
	AUTO(control_close) struct control control = CONTROL_INIT;
	AUTO_FREE char *path = task_path(vm, TASK_SOCKET);
	struct err ignored;

	control.fd = socket_connect(path, &ignored);
	if (control.fd >= 0)
		control_kill(&control, &ignored);
}

int pool_end(struct pool *pool, struct task *vm, struct err *err)
{
	AUTO(task_free) struct task owned = { 0 };
	AUTO_FD int lock = -1;

	pool_kill_supervisor(vm);
	lock = task_own(pool->store, vm->name, END_TIMEOUT_MS, &owned, err);
	if (lock < 0 && err->code == EWOULDBLOCK)
		return err_set(err, "the standby VM %s does not end", vm->name);
	if (dir_remove(vm->dir, err) < 0)
		return -1;
	task_free(vm);
	return 0;
}

int pool_empty(struct pool *pool, struct err *err)
{
	AUTO_FREE char *dir = vms_dir(pool);

	for (size_t i = 0; i < pool->len; i++)
		if (pool_end(pool, &pool->vms[i], err) < 0)
			return -1;
	return dir_remove(dir, err);
}

bool pool_was_emptied(const struct pool *pool)
{
	AUTO_FREE char *dir = vms_dir(pool);

	return !file_exists(dir);
}

void pool_close(struct pool *pool)
{
	if (pool->store)
		close(pool->lock);
	for (size_t i = 0; i < pool->len; i++)
		task_free(&pool->vms[i]);
	free(pool->vms);
	free(pool->store);
	*pool = (struct pool){ 0 };
}
