/* The guest's memory, mapped here, and the only ways from an address to a pointer. Trusts none. */
#pragma once

#include <sys/uio.h>

#include "bridge/vhost/protocol.h"

struct vhost_mapping {
	struct vhost_region region;
	char *start; /* of the region; the mapping itself starts file_offset earlier */
};

/* A zeroed struct is an empty map. */
struct vhost_memory {
	struct vhost_mapping mappings[VHOST_REGIONS_MAX];
	size_t count;
};

/* Maps one more region. fd must be a memfd that holds all of it and is sealed against shrinking. */
int vhost_memory_add(struct vhost_memory *memory, const struct vhost_region *region, int fd,
		     struct err *err);

void vhost_memory_free(struct vhost_memory *memory);

/* As many of the len bytes at a guest address as lie in one region: none if it is in no region. */
struct iovec vhost_memory_at_guest(const struct vhost_memory *memory, uint64_t addr, uint64_t len);

/* The len bytes at an address of QEMU's, or NULL unless one region holds them all. */
void *vhost_memory_at_qemu(const struct vhost_memory *memory, uint64_t addr, uint64_t len);
