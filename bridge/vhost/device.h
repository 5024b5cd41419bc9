/*
 * The back end of a vhost-user device: QEMU's protocol, the guest's memory and split virtqueues.
 * Trusts neither QEMU nor the guest. A device sees guest memory only as a chain's checked buffers.
 */
#pragma once

#include <event2/event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#include "common/base/err.h"

#define VHOST_QUEUES_MAX 4
/* The most buffers in one chain, counting those that a memory region's edge splits. */
#define VHOST_CHAIN_MAX 1024

/* What is left of one direction of a chain. Reading, writing and skipping use it up. */
struct vhost_buffers {
	struct iovec *iov; /* for readv() and the like; never read in place, and none is empty */
	size_t count;
	size_t len;
};

struct vhost_chain {
	uint16_t head;
	struct vhost_buffers readable;
	struct vhost_buffers writable;
	struct iovec storage[VHOST_CHAIN_MAX];
};

/* Each of these does all of len and returns true, or does nothing and returns false. */
bool vhost_buffers_read(struct vhost_buffers *from, void *out, size_t len);
bool vhost_buffers_write(struct vhost_buffers *to, const void *data, size_t len);
bool vhost_buffers_skip(struct vhost_buffers *buffers, size_t len);

/* Fills out, which holds VHOST_CHAIN_MAX, with up to the first len bytes. Returns the count. */
size_t vhost_buffers_peek(const struct vhost_buffers *buffers, size_t len, struct iovec *out);

/*
 * Sets the first len bytes aside as front, for a header that is known only once its payload is in
 * place. storage holds len entries. Returns false, and does nothing, if there are too few bytes.
 */
bool vhost_buffers_split(struct vhost_buffers *buffers, size_t len, struct iovec *storage,
			 struct vhost_buffers *front);

struct vhost_device;

struct vhost_ops {
	unsigned queue_count;
	uint64_t features;  /* the device's own; the core adds those of the transport */
	const void *config; /* its configuration space, if it has one */
	size_t config_len;

	/* The queue may have new chains. It is not called again until the guest adds more. */
	void (*on_kick)(void *context, unsigned queue);
	/* The guest's driver has gone: forget what it set up. */
	void (*on_reset)(void *context);
};

/* Takes over listener, and serves the first connection to it from base's loop. ops is copied. */
struct vhost_device *vhost_device_new(struct event_base *base, int listener,
				      const struct vhost_ops *ops, void *context);

/*
 * Runs the loop. Returns 0 once QEMU hangs up or a callback breaks the loop, or -1 if QEMU or the
 * guest broke the rules.
 */
int vhost_device_run(struct vhost_device *device, struct err *err);

void vhost_device_free(struct vhost_device *device);

/*
 * Takes the next chain, if there is one. A malformed chain ends vhost_device_run(). A chain must be
 * pushed before control returns to the loop, where the guest's memory may be unmapped. A queue
 * that never runs dry seems empty now and then, so that the loop gets a turn; on_kick follows.
 */
bool vhost_queue_pop(struct vhost_device *device, unsigned queue, struct vhost_chain *chain);

/* Undoes the last pop, for a device that turns out to have nothing to put in the chain. */
void vhost_queue_unpop(struct vhost_device *device, unsigned queue);

/* Hands a chain back, with the number of bytes written to it. */
void vhost_queue_push(struct vhost_device *device, unsigned queue, const struct vhost_chain *chain,
		      uint32_t written);

/* Interrupts the guest, if it wants that for what was pushed since its last interrupt. */
void vhost_queue_notify(struct vhost_device *device, unsigned queue);
