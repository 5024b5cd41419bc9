/* Writes libvirt's domain XML for a VM. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct domain_spec {
	const char *emulator;
	bool kvm;
	bool has_rescued_disk;
	size_t layers;        /* of the image */
	size_t backing_files; /* of the task's disk, which in a rescue is the second */
	uint64_t cpus;
	uint64_t memory_bytes;
	uint64_t tsc_khz; /* of the host; used only under emulation */
};

/* The caller frees the result. */
char *xml_describe(const struct domain_spec *spec);

/* The same for a snapshot, after which the first disk is the existing file at overlay. */
char *xml_describe_snapshot(const char *overlay);
