/*
 * The description of a VM: all that a supervisor needs to boot it, and nothing about a project.
 *
 * The VM of a task, or of its rescue, is described by task_describe_vm() and uses the task's
 * folder. A standby VM or a layer's build has no task: its folder has the description, in vm.json.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/err.h"
#include "common/base/strv.h"
#include "common/text/units.h"
#include "vmrun/state/store/fields.h"
#include "vmrun/state/store/refusals.h"

/* In the VM's folder. */
#define VM_DISK "disk.qcow2"
#define VM_BACKING "backing" /* a folder: see backing.h */
#define VM_SOCKET "control"
#define VM_SCRATCH "scratch" /* a folder for files that need not outlast the VM */
#define VM_CONSOLE_LOG "console.log"
#define VM_EVENT_LOG "events.jsonl"
#define VM_HOST_LOG "host.log"

#define VM_DISK_MAX (1024 * GIB)

/* The machine that the user asks for. None of it can change while the VM runs. */
struct vm_spec {
	char *image; /* its id */
	bool kvm;    /* otherwise QEMU emulates the CPU */
	uint64_t cpus;
	uint64_t memory_bytes;
	uint64_t disk_bytes;
	struct strv limits; /* NAME=VALUE, for each limit that is not at its default */
};

extern const struct field vm_spec_fields[];

struct vm {
	char *name;
	char *dir;
	struct vm_spec spec;

	/* The disks are qcow2 overlays of the image, named from dir. */
	const char *disk;         /* the guest boots from it */
	bool disk_has_work;       /* if not, it is made anew at boot and not saved at the end */
	const char *rescued_disk; /* a second disk, which is never written; or NULL */
	uint64_t backing_files;   /* between the image and rescued_disk, or else disk */

	/* What the shares will hide. The shares themselves are attached after the boot begins. */
	struct strv hide;
	struct strv unhide;
	struct strv glob_roots;

	struct net_rules rules; /* of a build; a task keeps its own, since they can change */
	uint64_t idle_ms;       /* how long a standby VM waits for a task */
	uint64_t created_s;

	/* What the supervisor reports. */
	bool alive;              /* a supervisor holds the folder's lock */
	bool ready;              /* a standby VM can be claimed */
	uint64_t supervisor_pid; /* as the host numbers processes */
	uint64_t qemu_pid;
	struct refusals blocked; /* by rules */
};

static inline const char *vm_accel_name(const struct vm_spec *spec)
{
	return spec->kvm ? "kvm" : "tcg";
}

/* The most memory that a VM can have: all of the host's, in whole mebibytes. */
uint64_t vm_memory_max(void);

/* The path of a file in the VM's folder. The caller frees it. */
char *vm_path(const struct vm *vm, const char *file);

/* A new object with all that vm.json holds. */
json_t *vm_to_json(const struct vm *vm);

/* Makes the folder PARENT/NAME and writes vm.json. Returns a descriptor that holds its lock. */
int vm_create(const char *parent, struct vm *vm, struct err *err);
int vm_write(const struct vm *vm, struct err *err);

/* Fills a zeroed *out. Even on failure it has the name and the folder, and must be freed. */
int vm_read(const char *dir, struct vm *out, struct err *err);

/* Waits until no supervisor holds the folder's lock. Returns false if one still does. */
bool vm_await_exit(const struct vm *vm, int timeout_ms);

void vm_free(struct vm *vm);
