/*
 * The device's side of a split virtqueue. Does no I/O. The guest can rewrite any part of the ring
 * at any moment, so each value is read once and nothing that we wrote there is read back.
 */
#pragma once

#define VIRTIO_RING_NO_LEGACY
#include <linux/virtio_ring.h>

#include "bridge/vhost/device.h"
#include "bridge/vhost/memory.h"

#define VHOST_RING_SIZE_MAX 32768

struct vhost_ring {
	/* Set by the owner, before vhost_ring_attach() */
	uint32_t size;
	struct vhost_queue_addresses addresses;
	bool has_event_idx;

	const struct vhost_memory *memory;
	const struct vring_desc *desc;
	struct vring_avail *avail;
	struct vring_used *used;

	uint16_t next_avail;
	uint16_t next_used;
	uint32_t unannounced; /* chains pushed since the guest last wanted an interrupt */
};

/* Checks the ring's size and finds it in memory. To be repeated whenever memory changes. */
int vhost_ring_attach(struct vhost_ring *ring, const struct vhost_memory *memory, struct err *err);

/* Goes on from this index, with no chain outstanding. */
void vhost_ring_seek(struct vhost_ring *ring, uint16_t index);

bool vhost_ring_has_chains(const struct vhost_ring *ring);

/* Returns 1 and a chain, 0 once the guest has been asked to kick for the next, or -1. */
int vhost_ring_pop(struct vhost_ring *ring, struct vhost_chain *chain, struct err *err);
void vhost_ring_unpop(struct vhost_ring *ring);
void vhost_ring_push(struct vhost_ring *ring, uint16_t head, uint32_t written);

/* Whether the guest wants an interrupt for an unannounced chain. If so, resets that count. */
bool vhost_ring_wants_interrupt(struct vhost_ring *ring);
