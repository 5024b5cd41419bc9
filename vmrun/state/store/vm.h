/* The description of a VM. A task, a standby VM, a layer's build and a rescue each have one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/strv.h"

/* The machine that the user asks for. None of it can change while the VM runs. */
struct vm_spec {
	char *image; /* its id */
	bool kvm;    /* otherwise QEMU emulates the CPU */
	uint64_t cpus;
	uint64_t memory_bytes;
	uint64_t disk_bytes;
	struct strv limits; /* NAME=VALUE, for each limit that is not at its default */
};

static inline const char *vm_accel_name(const struct vm_spec *spec)
{
	return spec->kvm ? "kvm" : "tcg";
}
