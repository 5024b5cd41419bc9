#include "vmrun/task/gc/standby.h"

#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "vmrun/task/standby/pool.h"

int standby_sweep(const struct gc *gc, struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };

	if (pool_exists(gc->places) && pool_open(gc->places, &pool, err) < 0)
		return -1;
	for (size_t i = 0; i < pool.len; i++) {
		struct task *vm = &pool.vms[i];

		if (pool_holds(vm, NULL))
			continue;
		gc->report(gc->context, "leftovers", "standby", dir_usage(vm->dir));
		if (!gc->dry_run && pool_end(&pool, vm, err) < 0)
			return -1;
	}
	return 0;
}

int standby_release_image(const struct gc *gc, const char *id, struct err *err)
{
	AUTO(pool_close) struct pool pool = { 0 };

	if (!gc->dry_run && pool_exists(gc->places) && pool_open(gc->places, &pool, err) < 0)
		return -1;
	for (size_t i = 0; i < pool.len; i++) {
		struct task *vm = &pool.vms[i];

		if (vm->vm.image && str_eq(vm->vm.image, id) && pool_end(&pool, vm, err) < 0)
			return -1;
	}
	return 0;
}
