#include "vmrun/state/store/vm.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>

#include "common/base/alloc.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/record/record.h"

#define VM_RECORD "vm.json"
#define VM_FORMAT 1

/* clang-format off */
const struct field vm_spec_fields[] = {
	FIELD(vm_spec, image, TEXT),
	FIELD(vm_spec, kvm, FLAG),
	FIELD(vm_spec, cpus, NUMBER),
	FIELD(vm_spec, memory_bytes, NUMBER),
	FIELD(vm_spec, disk_bytes, NUMBER),
	FIELD(vm_spec, limits, LIST),
	{ 0 },
};

static const struct field vm_fields[] = {
	FIELD(vm, hide, LIST),
	FIELD(vm, unhide, LIST),
	FIELD(vm, glob_roots, LIST),
	FIELD(vm, rules, RULES),
	FIELD(vm, idle_ms, NUMBER),
	FIELD(vm, created_s, NUMBER),
	FIELD(vm, ready, FLAG),
	FIELD(vm, supervisor_pid, NUMBER),
	FIELD(vm, qemu_pid, NUMBER),
	{ 0 },
};
/* clang-format on */

uint64_t vm_memory_max(void)
{
	return (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / MIB * MIB;
}

char *vm_path(const struct vm *vm, const char *file)
{
	return xasprintf("%s/%s", vm->dir, file);
}

json_t *vm_to_json(const struct vm *vm)
{
	json_t *record = json_pack("{so}", "blocked", refusals_json(&vm->blocked));

	fields_to_json(vm_spec_fields, &vm->spec, record);
	fields_to_json(vm_fields, vm, record);
	return record;
}

int vm_write(const struct vm *vm, struct err *err)
{
	AUTO_FREE char *path = vm_path(vm, VM_RECORD);
	json_auto_t *record = vm_to_json(vm);

	return record_write(path, VM_FORMAT, record, err);
}

int vm_create(const char *parent, struct vm *vm, struct err *err)
{
	AUTO_FD int lock = -1;

	vm->dir = xasprintf("%s/%s", parent, vm->name);
	if (dir_make(vm->dir, 0700, err) < 0)
		return -1;
	lock = open(vm->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock < 0 || fd_lock(lock, LOCK_EX, 0) < 0)
		return err_sys(err, "cannot lock %s", vm->dir);
	return vm_write(vm, err) < 0 ? -1 : take_fd(&lock);
}

bool vm_await_exit(const struct vm *vm, int timeout_ms)
{
	AUTO_FD int dir = open(vm->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return dir < 0 || fd_lock(dir, LOCK_SH, timeout_ms) == 0;
}

int vm_read(const char *dir, struct vm *out, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/" VM_RECORD, dir);
	json_auto_t *record = record_read(path, VM_FORMAT, err);

	out->name = xstrdup(basename(dir));
	out->dir = xstrdup(dir);
	out->disk = VM_DISK;
	if (!record)
		return -1;
	fields_from_json(vm_spec_fields, record, &out->spec);
	fields_from_json(vm_fields, record, out);
	refusals_from_json(json_object_get(record, "blocked"), &out->blocked);
	if (!out->spec.image)
		return err_set(err, "%s is damaged", path);
	out->alive = !vm_await_exit(out, 0);
	return 0;
}

void vm_free(struct vm *vm)
{
	free(vm->name);
	free(vm->dir);
	fields_free(vm_spec_fields, &vm->spec);
	fields_free(vm_fields, vm);
	refusals_free(&vm->blocked);
	*vm = (struct vm){ 0 };
}
