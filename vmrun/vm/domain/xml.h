/* Writes libvirt's domain XML for a VM. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct domain_spec {
	const char *emulator;
	bool kvm;
	bool has_rescued_disk;
	size_t layers; /* of the image */
	uint64_t cpus;
	uint64_t memory_bytes;
	uint64_t tsc_khz; /* of the host; used only under emulation */
};

/* The caller frees the result. */
char *xml_describe(const struct domain_spec *spec);
